#!/usr/bin/env bash
# tests/bench/run.sh [cpu|farm|traffic|metrics|wide|accelerator|synthesis] [OPTION...]
# Installs what is missing, builds and runs one benchmark; by default the CPU's.
# docs/performance.md and docs/accelerator.md give the methods.
set -euo pipefail
# shellcheck source=deploy/setup.sh
source "$(dirname "$0")/../../deploy/setup.sh"

benchmark=cpu
if [[ ${1:-} =~ ^(cpu|farm|traffic|metrics|wide|accelerator|synthesis)$ ]]; then
  benchmark=$1
  shift
fi

install_packages darknet libgmock-dev libgtest-dev libstb-dev time
build -DYOLO_TESTS=ON
use_python "$root/tests/requirements.txt" "$root/tests/bench/requirements.txt"
find_test_data
if [[ $benchmark == synthesis ]]; then
  # Debian's Yosys cannot read this SystemVerilog.
  use_conda yosys 'yosys>=0.69' || {
    echo "Synthesis needs micromamba, to get Yosys 0.69 or later from conda-forge." >&2
    exit 1
  }
fi
PYTHONPATH=$root/tests/e2e exec python "$root/tests/bench/$benchmark.py" "$@"
