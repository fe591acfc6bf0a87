#!/usr/bin/env bash
# deploy/cross/sysroot.sh arm64|armhf FOLDER
# Unpacks Debian's libraries for that architecture into FOLDER, unless it has them already.
# They come from the Debian sources that apt uses here. None is installed or run.
set -euo pipefail
# shellcheck source=deploy/setup.sh
source "$(dirname "$0")/../setup.sh"
architecture=$1
sysroot=$2

# gRPC's CMake package insists that its plugins exist, although those of the host are run.
packages=("${libraries[@]}" libstdc++-12-dev protobuf-compiler-grpc libgmock-dev libstb-dev)
[[ $architecture == armhf ]] || packages+=(libxrt-dev)
if [[ -f $sysroot/.packages && $(<"$sysroot/.packages") == "${packages[*]}" ]]; then
  exit
fi

install_packages mmdebstrap
# shellcheck disable=SC2016 # apt expands these.
sources=$(apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) $(COMPONENT)' \
  'Origin: Debian' 'Created-By: Packages' | sort --unique)
if [[ -z $sources ]]; then
  echo "apt has no list of Debian's packages. Run apt-get update." >&2
  exit 1
fi

echo "Making the $architecture sysroot in $sysroot" >&2
rm -rf "$sysroot.partial"
mkdir -p "$(dirname "$sysroot")"
mmdebstrap --quiet --mode=chrootless --variant=extract --architectures="$architecture" \
  --skip=essential/unlink --skip=cleanup/apt/cache \
  --include="${packages[*]}" '' "$sysroot.partial" - <<<"$sources" >&2

# Which package has each library, for cpack.cmake.
for package in "$sysroot.partial"/var/cache/apt/archives/*.deb; do
  dpkg-deb --info "$package" shlibs 2>/dev/null || true
done >"$sysroot.partial/shlibs"
rm -r "$sysroot.partial"/{dev,tmp,var}
# An absolute link would lead out of the sysroot, to the host's own files.
find "$sysroot.partial" -type l -lname '/*' -print0 | while IFS= read -r -d '' link; do
  ln --symbolic --force --no-dereference --relative "$sysroot.partial$(readlink "$link")" "$link"
done
echo "${packages[*]}" >"$sysroot.partial/.packages"
[[ ! -f $sysroot/.packages ]] || rm -r "$sysroot"
mv --no-target-directory "$sysroot.partial" "$sysroot"
