# @package _global_
model:
  name: ssd
  backbone: resnet18   # or vgg16, which sees 300x300
  fork: true           # false is plain SSD: one softmax, and anchors that the categories share
  pixels: 160000       # the area at which resnet18 sees a page
  augmentation: pages  # or ssd: colour, expand, crop and flip, as published
  pretrained: true     # start the backbone from ImageNet
  frame_weight: 0.2    # of each category in the forked loss
  text_weight: 0.2
  face_weight: 0.4
  body_weight: 0.2
steps: 6000
batch_size: 4
learning_rate: 2e-3
matrix_learning_rate: 1.5e-3
