# komawari train: fit a model to labelled pages. The same command resumes a killed run.
defaults:
  - train_schema
  - quiet
  - pages
  - _self_
  - model: fast
  - preset: standard

data: ???              # a labelled set, a folder of them, or `generated` to draw fresh pages as it goes
out: ???
init: null             # start from fast, sam, ssd or a checkpoint; it implies the model and preset=finetune
cache: null            # where SAM's features are kept; OUT/cache unless named
seed: 0
optimiser: muon        # or sgd, with SSD's published schedule
fixed_norms_from: 0.9  # the share of the run after which batch norms keep their statistics
average: 0             # the decay of a moving average of the weights, which is what is validated and saved
keep_init: 0           # the share of init's weights in those that are validated and saved; more forgets less
replay: 0.5            # with data=generated: the share of a batch that is recent pages again, the hard ones most
echo: 1                # steps for which each batch serves, recoloured; raise it if a GPU waits for the workers
mix: null              # pages to mix with `data`: a labelled set, or `generated` to draw some
mix_share: 0.5         # of the steps
mix_pages: 200
volumes: train         # of Manga109; or test, all
classes: null          # theirs=ours,... for sets whose classes have other names
validation: null       # a labelled set to validate on, such as real pages; without it, pages of `data`
metric: null           # ranks steps and runs: pages_right, pages_read, F1@0.5, F1@0.9, IoU, point_IoU or mAP; or the model's own
validation_pages: 200  # held out of `data`, and never more than a fifth of it
validate_every: 1000
save_every: 100
workers: 0             # processes that load data; raise it for a GPU
device: auto           # or cpu, cuda
devices: 1             # each takes a batch of its own
