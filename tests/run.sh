#!/usr/bin/env bash
# tests/run.sh [CMAKE_OPTION...]
# Installs what is missing, builds into build/bin and runs every test.
set -euo pipefail
# shellcheck source=deploy/setup.sh
source "$(dirname "$0")/../deploy/setup.sh"

install_packages darknet ffmpeg haproxy libgmock-dev libgtest-dev libstb-dev openssl prometheus \
  dpkg-dev file systemd
build -DYOLO_TESTS=ON "$@"
use_python "$root/tests/requirements.txt"
find_test_data

# Debian has none of these, or too old a release. Their tests are skipped unless they are on PATH or
# conda-forge can supply them.
for source in grpcurl:grpcurl docker-compose:docker-compose etcd:etcd helm:kubernetes-helm \
  kube-apiserver:kubernetes-server kubectl:kubernetes-client; do
  use_conda "${source%:*}" "${source#*:}" || true
done

# The virtual cards' driver is loaded before the one, and Debian's gRPC is not built for the other.
# A card that is reset sends SIGBUS, and yolo-card exits without joining its threads.
export ASAN_OPTIONS=verify_asan_link_order=0:handle_sigbus=0
export TSAN_OPTIONS=ignore_noninstrumented_modules=1:handle_sigbus=0:report_thread_leaks=0

cd "$root"
status=0
ctest --test-dir build --parallel "$(nproc)" --output-on-failure --progress || status=1
pytest --quiet || status=1
exit "$status"
