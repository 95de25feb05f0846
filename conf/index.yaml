# komawari index: embed a folder of art, and store each image's nearest neighbours.
defaults:
  - index_schema
  - quiet
  - clip: large
  - _self_

art: ???
out: ???
