#!/usr/bin/env bash
# Installs what is missing, builds, and leaves the Debian packages in build/packages.
set -euo pipefail
# shellcheck source=deploy/setup.sh
source "$(dirname "$0")/../setup.sh"

install_packages dpkg-dev file
build -DYOLO_TESTS=OFF
rm -f "$root"/build/packages/*.deb
cpack --config "$root/build/CPackConfig.cmake" >&2
ls "$root"/build/packages/*.deb
