#!/usr/bin/env bash
# Usage: check_bench.sh SHOAL_BENCH
# Runs a few rows of the benchmark and its refusals. No time is judged.
set -euo pipefail
bench=$1
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

"$bench" --suite cpu --filter 'solve_spd f64 6 col' --json "$folder/out.json" | tee "$folder/table"
test "$(grep -c '^solve_spd' "$folder/table")" = 1
grep -q '"solve_spd f64 6 col"' "$folder/out.json"
grep -q '"lapack_ns": [0-9]' "$folder/out.json"
"$bench" --suite regress-cpu --filter groups | tee "$folder/table"
test "$(grep -c '^regress f64' "$folder/table")" = 1
"$bench" --suite mixed-cpu --filter 'solve_spd f64' | tee "$folder/table"
test "$(grep -c ' solve_spd f64' "$folder/table")" = 2
"$bench" --suite out-of-core-cpu | tee "$folder/table"
test "$(grep -c '^linpack f64' "$folder/table")" = 1

"$bench" --suite sweep-cpu --filter 'lstsq f64 72x9 ' --json "$folder/out.json" | tee "$folder/table"
test "$(grep -c '^lstsq' "$folder/table")" = 1
grep -q '^losses: ' "$folder/table"
for field in '"sweep-cpu": {' '"routine": "lstsq"' '"type": "f64"' '"order": "row"' \
  '"series": "sizes"' '"m": 72,' '"n": 9,' '"k": 1,' '"batch": [0-9]' '"shoal_ns": [0-9]' \
  '"lapack_ns": [0-9]' '"failures": \[\]'; do
  grep -q "$field" "$folder/out.json"
done

# The first shape does not fit the memory allowed. The second must still be timed and written.
code=0
(
  ulimit -v 3500000
  OPENBLAS_NUM_THREADS=1 SHOAL_NUM_THREADS=1 "$bench" --suite sweep-cpu --filter row \
    --shape solve,f64,64@115000 --shape solve,f64,3@10 --json "$folder/out.json"
) >"$folder/table" || code=$?
test "$code" = 1
grep -q '^failures: 1' "$folder/table"
grep -q '"row": "solve f64 64 row @115000"' "$folder/out.json"
grep -q '"solve f64 3 row @10": {' "$folder/out.json"

refuses() {
  local words=$1 code=0
  shift
  "$bench" "$@" 2>"$folder/error" || code=$?
  test "$code" = 2
  grep -F -- "$words" "$folder/error"
}
refuses 'matches no row' --filter nothing
refuses 'matches no row' --suite sweep --filter 'f32 34 '
refuses 'expected a regular expression' --filter '('
refuses '--shape is "lstsq,f32,7"' --shape lstsq,f32,7
refuses '--suite is "tpu"' --suite tpu

# cuSolverDx is optional: a build either links its kernels or says how to get it.
if "$bench" --suite cusolverdx-build --help >/dev/null 2>&1; then
  "$bench" --suite cusolverdx-build --filter 'solve_spd f64 6 col' | tee "$folder/table"
  grep -q '^solve_spd f64 6 col thread  *[1-9]' "$folder/table"
else
  refuses 'needs a build with -DSHOAL_MATHDX_DIR' --suite cusolverdx
fi
