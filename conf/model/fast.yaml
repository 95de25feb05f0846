# @package _global_
model:
  name: fast
  pixels: 120000    # the area at which a page is seen
  trunk: mobilenetv4  # or resnet18, which costs five times as much
  box_head: centres   # or anchors, as in SSD
  deep: true        # false leaves out two residual blocks
  pretrained: true  # start the trunk from ImageNet
  categories: [frame, text, face, body]  # less any that the pages do not label
  text_weight: 0.2  # of each category in the loss of the boxes
  face_weight: 0.4
  body_weight: 0.2
steps: 6000
batch_size: 8
learning_rate: 2e-3
matrix_learning_rate: 2e-3
