# shellcheck shell=bash
# Sourced by the scripts that install what is missing and build. Debian 12.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# install_packages NAME...: asks for root only if one of them is missing.
install_packages() {
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "${missing[@]}" >&2
}

# A cross build puts these in its sysroot.
libraries=(libabsl-dev libcli11-dev libcurl4-openssl-dev libssl-dev nlohmann-json3-dev
  libgrpc++-dev libonnx-dev libprotobuf-dev prometheus-cpp-dev libcivetweb-dev zlib1g-dev
  libdeflate-dev libexif-dev libjpeg62-turbo-dev libspng-dev libwebp-dev
  libfreetype-dev libutfcpp-dev libboost-dev libsystemd-dev uuid-dev)

install_build_packages() {
  install_packages ca-certificates ccache cmake fonts-dejavu-core g++ make ninja-build pkgconf \
    protobuf-compiler protobuf-compiler-grpc verilator libxrt-dev "${libraries[@]}"
}

# build [CMAKE_OPTION...]: leaves the programs in build/bin.
build() {
  install_build_packages
  cmake -S "$root" -B "$root/build" -G Ninja --log-level=WARNING "$@" >&2
  cmake --build "$root/build" --parallel "$(nproc)" >&2
}

# use_python REQUIREMENTS...: puts a virtual environment with these files' packages first on PATH.
# The files pin every package, so nothing else comes along.
use_python() {
  install_packages python3-venv
  [[ -x $root/.venv/bin/pip ]] || /usr/bin/python3 -m venv "$root/.venv"
  "$root/.venv/bin/pip" install --quiet --no-deps "${@/#/--requirement=}" >&2
  export PATH=$root/.venv/bin:$PATH
}

# use_conda PROGRAM PACKAGE: puts conda-forge's build of a program on PATH. Fails without micromamba.
use_conda() {
  local prefix=$root/build/conda/$1
  if [[ ! -x $prefix/bin/$1 ]]; then
    command -v micromamba >/dev/null || return
    micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$2" >&2 || return
  fi
  mkdir -p "$root/build/conda/bin"
  ln -sf "$prefix/bin/$1" "$root/build/conda/bin"
  export PATH=$root/build/conda/bin:$PATH
}

# Outside models and labelled images, for the tests and benchmarks that need them.
find_test_data() {
  [[ -z ${YOLO_TEST_DATA:-} ]] || YOLO_TEST_DATA=$(realpath "$YOLO_TEST_DATA")
}
