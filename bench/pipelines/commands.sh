#!/usr/bin/env bash
# Times `check` on 100 scenarios and `sweep` on pipelines of 20 jobs, as whole processes, best of three.
# Run it from the repository's root.
set -euo pipefail
gluesim=${1:-build/release/gluesim}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
scenarios=("$PWD"/scenarios/field/[2-6]-*.json)
logs=("$PWD"/bench/accuracy/logs/*/G.1Xx5.zstd)

# Five chains of four jobs, each job also waiting for the one before it in the next chain.
pipeline() {
  local inputs=("$@") job after
  printf '{"dpu_quota": 300, "jobs": ['
  for job in {0..19}; do
    after=
    ((job < 5)) || after="\"$((job - 5))\", \"$((job / 5 * 5 - 5 + (job + 1) % 5))\""
    ((job == 0)) || printf ,
    printf '{"name": "%d", "input": "%s", "after": [%s]}\n' "$job" "${inputs[job % ${#inputs[@]}]}" "$after"
  done
  printf ']}'
}

best_of_three() {
  local name=$1 TIMEFORMAT='%R s, %U s of CPU'
  shift
  printf '%-50s' "$name"
  for _ in 1 2 3; do time "$gluesim" "$@" > /dev/null 2>&1; done 2>&1 | sort -n | sed -n 1p
}

mkdir "$work/jobs"
for i in {0..99}; do cp "${scenarios[i % ${#scenarios[@]}]}" "$work/jobs/$i.json"; done
pipeline "${scenarios[@]}" > "$work/scenarios.json"
pipeline "${logs[@]}" > "$work/logs.json"

best_of_three "check, 100 scenarios, each with its range" check "$work/jobs" --max-runtime 9h
best_of_three "sweep, 20 field scenarios, every type" sweep "$work/scenarios.json" --deadline 5h
best_of_three "sweep, 20 lab logs, every type" sweep "$work/logs.json" --deadline 8m
