# @package _global_
model:
  name: sam
  encoder: vit_b         # or vit_l, vit_h
  pixels: 200704         # the area at which it sees a page, or a tile of a long one
  width: 0               # or squash pages to this size: multiples of 16, up to 1024
  height: 0
  neck: large            # or small, which is quicker to train
  head: heatmap          # or mlp, the published head
  loss: l1               # or l2
  canonical_order: true
  prompts: 5             # for each page of a batch
steps: 6000
batch_size: 6
learning_rate: 1e-3
matrix_learning_rate: 1.5e-3
