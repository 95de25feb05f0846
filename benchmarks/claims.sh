#!/usr/bin/env bash
# The comparisons in docs/results.md. Each works in OUT/<its name>, and ends with a table.
#
#   benchmarks/claims.sh corners|fork OUT SCENES CHARACTERS INDEX REAL_PAGES
set -euo pipefail
claim=$1 out=$2/$1 index=$5 real=$6
art=("art=$3" "characters=$4")

case $claim in
  corners)
    komawari generate "out=$out/alike" count=1000 seed=11 split=train "${art[@]}" "index=$index"
    komawari generate "out=$out/random" count=1000 seed=11 split=train "${art[@]}"
    komawari train -m model=sam model.neck=small model.head=mlp model.width=192 model.height=192 steps=1500 \
      batch_size=4 "out=$out/sweep" "validation=$real" validate_every=1500 save_every=500 \
      seed=1,2,3 "data=$out/alike,$out/random" model.loss=l1,l2
    ;;
  fork)
    python "$(dirname "$0")/detectors.py" "$out" "$real" "${art[@]}" "index=$index"
    ;;
  *) echo "no such comparison: $claim" >&2; exit 2 ;;
esac
