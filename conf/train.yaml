# komawari train: fit a model to labelled pages. The same command resumes a killed run.
defaults:
  - train_schema
  - quiet
  - _self_
  - model: fast

data: ???              # a labelled folder, or a folder of them
out: ???
init: null             # start from fast, sam or a .safetensors checkpoint
cache: null            # where SAM's features are kept; OUT/cache unless named
seed: 0
validation_pages: 200  # held out of `data`, and never more than a fifth of it
validate_every: 1000
save_every: 100
workers: 0             # processes that load data; raise it for a GPU
device: auto           # or cpu, cuda
