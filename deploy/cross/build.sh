#!/usr/bin/env bash
# deploy/cross/build.sh arm64|armhf [-DOPTION=VALUE...] [TARGET...]
# Installs what is missing and cross-builds into build/arm64 or build/armhf. See docs/zynq.md.
set -euo pipefail
# shellcheck source=deploy/setup.sh
source "$(dirname "$0")/../setup.sh"

architecture=${1:-}
case $architecture in
  arm64) compiler=g++-aarch64-linux-gnu options=() ;;
  # Debian has no XRT for armhf, but its headers are the same on every architecture.
  armhf) compiler=g++-arm-linux-gnueabihf options=(-DYOLO_XRT=OFF -DXRT_INCLUDE_DIR=/usr/include/xrt) ;;
  *)
    echo "usage: $0 arm64|armhf [-DOPTION=VALUE...] [TARGET...]" >&2
    exit 2
    ;;
esac
targets=()
for argument in "${@:2}"; do
  if [[ $argument == -* ]]; then options+=("$argument"); else targets+=("$argument"); fi
done

install_build_packages
install_packages "$compiler" qemu-user
sysroot=$root/build/sysroots/$architecture
"$root/deploy/cross/sysroot.sh" "$architecture" "$sysroot"

cmake -S "$root" -B "$root/build/$architecture" -G Ninja --log-level=WARNING \
  -DCMAKE_TOOLCHAIN_FILE="$root/deploy/cross/$architecture.cmake" -DCMAKE_SYSROOT="$sysroot" \
  -DYOLO_TESTS=OFF "${options[@]}" >&2
cmake --build "$root/build/$architecture" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" \
  --target "${targets[@]:-all}" >&2
