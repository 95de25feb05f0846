# @package _global_
# The settings of the model itself, for training from the start or for long.
{}
