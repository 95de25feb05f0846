# komawari bench: score models, baselines and other tools' predictions on labelled pages.
defaults:
  - bench_schema
  - quiet
  - _self_

data: ???      # a labelled set; [A,B] scores two sets apart
models: [fast, sam, ssd, sam-untrained, halford]  # names, checkpoints, or files of predictions
limit: null    # score only the first pages of each set
min_score: 0   # of predictions from files: those below it count only towards average precision
volumes: test  # of Manga109; or train, all
classes: null  # theirs=ours,... for sets whose classes have other names
out: null      # a folder for bench.json and report.html
