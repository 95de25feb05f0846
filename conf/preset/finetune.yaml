# @package _global_
# A few pages of your own, on top of trained weights.
mix: generated
steps: 150
batch_size: 4
learning_rate: 5e-4
matrix_learning_rate: 5e-4
fixed_norms_from: 0
validate_every: 50
save_every: 50
