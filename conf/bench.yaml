# komawari bench: score models and baselines on labelled pages.
defaults:
  - bench_schema
  - quiet
  - _self_

data: ???  # a labelled folder or a folder of them; [A,B] scores two sets apart
models: [fast, sam, sam-untrained, halford]  # names, or paths of checkpoints
limit: null  # score only the first pages of each set
out: null    # a folder for bench.json, which adds the figures of each book and the wrong pages
