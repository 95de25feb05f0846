#!/bin/sh
# Trains sam into OUT/best.safetensors. recipes/README.md names the inputs.
set -eu
[ $# -ge 6 ] || { echo "usage: $0 START SCENES CHARACTERS REAL PEOPLE OUT [OPTION=VALUE ...]" >&2; exit 2; }
start=$1 scenes=$2 characters=$3 real=$4 people=$5 out=$6
shift 6
komawari train model=sam "init=$start" "out=$out" preset=standard data=generated split=train \
  "art=$scenes" "characters=$characters" "real=$real" "people=$people" reprints=0.28 \
  matrix_learning_rate=2.5e-3 learning_rate=2e-3 validate_every=1000000 model.width=0 model.height=0 model.neck=large model.prompts=8 \
  seed=52 steps=8700 batch_size=24 echo=4 workers=3 average=0.998 fixed_norms_from=0.85 "$@"
