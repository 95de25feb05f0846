#!/bin/sh
# Trains ssd into OUT/best.safetensors. recipes/README.md names the inputs.
set -eu
[ $# -ge 6 ] || { echo "usage: $0 START SCENES CHARACTERS REAL PEOPLE OUT [OPTION=VALUE ...]" >&2; exit 2; }
start=$1 scenes=$2 characters=$3 real=$4 people=$5 out=$6
shift 6
komawari train model=ssd "init=$start" "out=$out" preset=standard data=generated split=train \
  "art=$scenes" "characters=$characters" "real=$real" "people=$people" reprints=0.28 \
  matrix_learning_rate=2.5e-3 learning_rate=2e-3 validate_every=1000000 seed=53 steps=1240 batch_size=24 echo=6 workers=2 average=0.995 "$@"
