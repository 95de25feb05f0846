# komawari generate: write labelled synthetic pages.
defaults:
  - generate_schema
  - quiet
  - pages
  - _self_

out: ???
count: 100
validation_count: 0  # with either of these, OUT gets the parts train, validation and test, which share no art
test_count: 0
seed: 0
format: labelled     # or webdataset, parquet
shard_size: 500
workers: 1
engine: local        # or ray
