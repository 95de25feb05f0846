# @package _global_
# SSD300-fork as published, for model=ssd.
model:
  backbone: vgg16
  augmentation: ssd
optimiser: sgd
steps: 120000
batch_size: 32
learning_rate: 1e-3
validate_every: 5000
save_every: 1000
