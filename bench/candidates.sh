#!/usr/bin/env bash
# Prints the measured and the predicted time of each candidate that tuning tries on the first GPU, for the cost models.
#
#   bench/candidates.sh build/ricci > bench/h100_candidates.tsv
set -euo pipefail

suites=$(dirname "$0")/suites
table=$(mktemp)
trap 'rm "$table"' EXIT

echo "# From bench/candidates.sh. The predictions are those of the cost models at that time."
printf 'suite\tname\tdtype\tstep\tfamily\tschedule\tpredicted_us\tmeasured_us\tchosen\n'
for run in odd:f32 odd:bf16 odd:f64 apps: fused: transpose:f32; do
  suite=${run%:*} dtype=${run#*:}
  "$1" bench "$suites/$suite.tsv" ${dtype:+--dtype "$dtype"} --device cuda --tune --compile-first --candidates "$table" >&2
  sed "1d; s/^/$suite\t/" "$table"
done
