#!/usr/bin/env bash
# tests/fuzz/run.sh [SECONDS] [TARGET...]
# Runs each target (default: all) under libFuzzer for SECONDS of its own CPU time (default: 600),
# and fails on a finding. Corpora, logs and findings stay in build/fuzz/runs/TARGET. To replay one:
#   build/fuzz/bin/fuzz_TARGET FILE
set -euo pipefail
# shellcheck source=deploy/setup.sh
source "$(dirname "$0")/../../deploy/setup.sh"

seconds=600
if [[ ${1:-} =~ ^[0-9]+$ ]]; then
  seconds=$1
  shift
fi
mapfile -t known < <(sed -n 's/^yolo_fuzz_target(\(\w*\).*/\1/p' "$root/tests/fuzz/CMakeLists.txt")
targets=("${@:-${known[@]}}")
for target in "${targets[@]}"; do
  if [[ " ${known[*]} " != *" $target "* ]]; then
    echo "There is no target '$target'. Choose from: ${known[*]}" >&2
    exit 2
  fi
done

install_packages clang-16 libclang-rt-16-dev llvm-16 python3-onnx \
  libgmock-dev libgtest-dev libstb-dev
install_build_packages

folder=$root/build/fuzz
CC=clang-16 CXX=clang++-16 cmake -S "$root" -B "$folder" -G Ninja --log-level=WARNING \
  -DYOLO_XRT=OFF -DYOLO_SANITIZE=fuzzer-no-link,address,undefined \
  -DCMAKE_CXX_FLAGS=-D_GLIBCXX_ASSERTIONS >&2
cmake --build "$folder" --parallel "$(nproc)" --target "${targets[@]/#/fuzz_}" >&2

# fuzz TARGET: prints one line, and after a finding its report.
fuzz() {
  local run=$folder/runs/$1 status=0 TIMEFORMAT='%0U + %0S CPU seconds'
  rm -rf "$run/tmp"
  mkdir -p "$run/corpus" "$run/tmp"
  if [[ $1 == onnx_import ]]; then
    PYTHONPATH=$root/tests/e2e /usr/bin/python3 -B "$root/tests/fuzz/onnx_seeds.py" "$run/corpus"
  fi
  { time (
    ulimit -St "$seconds"
    # One tensor of the largest size that the importers allow takes 1 GB.
    TMPDIR=$run/tmp YOLO_FUZZ_CORPUS=$run/corpus UBSAN_OPTIONS=print_stacktrace=1 \
      "$folder/bin/fuzz_$1" "$run/corpus" -artifact_prefix="$run/" -print_final_stats=1 \
      -rss_limit_mb=4096 -timeout=300 -entropic_scale_per_exec_time=1 &>"$run/log"
  ); } 2>"$run/time" || status=$?
  echo "$1: $(sed -n 's/^stat::number_of_executed_units: //p' "$run/log") runs," \
    "$(tail -n 1 "$run/time"), $( ((status == 0)) && echo clean || echo FAILED)"
  ((status == 0)) || grep --invert-match '^#[0-9]' "$run/log" | tail -n 80 >&2
  return "$status"
}

status=0
jobs=()
for target in "${targets[@]}"; do
  fuzz "$target" &
  jobs+=($!)
done
for job in "${jobs[@]}"; do wait "$job" || status=1; done
exit "$status"
