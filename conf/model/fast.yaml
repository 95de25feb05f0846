# @package _global_
model:
  name: fast
  pixels: 120000    # the area at which a page is seen
  pretrained: true  # start the trunk from ImageNet
  categories: [frame, text, face, body]  # less any that the pages do not label
steps: 6000
batch_size: 8
learning_rate: 2e-3
matrix_learning_rate: 2e-3
