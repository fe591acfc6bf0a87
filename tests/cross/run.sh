#!/usr/bin/env bash
# tests/cross/run.sh [arm64|armhf]...
# Cross-builds yolo-card and the tests of what a board computes, and runs those under qemu-user.
set -euo pipefail
# shellcheck source=deploy/setup.sh
source "$(dirname "$0")/../../deploy/setup.sh"

# on EMULATOR PROCESSOR ISAS PROGRAM [FILTER]: the engine must find those instruction sets there.
on() {
  echo "$architecture, $2: $4" >&2
  YOLO_TEST_ISAS=$3 "$1" -cpu "$2" -L "$root/build/sysroots/$architecture" \
    "$root/build/$architecture/tests/bin/$4" --gtest_brief --gtest_filter="${5:-*}" || status=1
}

(($# > 0)) || set -- arm64 armhf
status=0
for architecture in "$@"; do
  # Without XRT's libraries, yolo-card is compiled but cannot be linked.
  if [[ $architecture == armhf ]]; then card=yolo_xrt; else card=yolo-card; fi
  "$root/deploy/cross/build.sh" "$architecture" -DYOLO_TESTS=ON -DYOLO_WERROR=ON \
    "$card" device_test kernels_test image_test compiler_test

  if [[ $architecture == armhf ]]; then
    board=(qemu-arm cortex-a9 neon)
  else
    board=(qemu-aarch64 cortex-a53 neon)
    on qemu-aarch64 cortex-a76 neon,neon-dot device_test 'IsaTest.*:GoldenTest.*:*/neon_dot_int8'
  fi
  on "${board[@]}" device_test '-*/neon_dot_*:*/portable_*'
  on "${board[@]}" kernels_test
  on "${board[@]}" image_test
  # Its larger networks take minutes each to emulate.
  on "${board[@]}" compiler_test 'CompileTest.*:*MoreImagesThanLanes*'
done
exit "$status"
