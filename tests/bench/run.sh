#!/usr/bin/env bash
# Installs what is missing, builds and runs the benchmark. docs/performance.md gives the method.
set -euo pipefail
# shellcheck source=deploy/setup.sh
source "$(dirname "$0")/../../deploy/setup.sh"

install_packages darknet libgmock-dev libgtest-dev libstb-dev time
build -DYOLO_TESTS=ON
use_python "$root/tests/requirements.txt" "$root/tests/bench/requirements.txt"
find_test_data
PYTHONPATH=$root/tests/e2e exec python "$root/tests/bench/bench.py" "$@"
