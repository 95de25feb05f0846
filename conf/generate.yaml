# komawari generate: write labelled synthetic pages.
defaults:
  - generate_schema
  - quiet
  - pages
  - _self_

out: ???
count: 100
seed: 0
shard_size: 500
workers: 1
engine: local     # or ray
