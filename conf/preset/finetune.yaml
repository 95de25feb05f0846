# @package _global_
# A few pages of your own, on top of trained weights.
mix: generated
mix_share: 0.4
keep_init: 0.5
steps: 1000
batch_size: 4
learning_rate: 7e-4
matrix_learning_rate: 7e-4
fixed_norms_from: 0
validate_every: 250
save_every: 50
