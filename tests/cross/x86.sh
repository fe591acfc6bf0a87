#!/usr/bin/env bash
# tests/cross/x86.sh [GTEST_FILTER]
# Runs the engine's AVX-VNNI and AVX-512 tests where the processor lacks them: in Linux, on Bochs's
# Sapphire Rapids. QEMU does not emulate these instructions.
set -euo pipefail
# shellcheck source=deploy/setup.sh
source "$(dirname "$0")/../../deploy/setup.sh"

install_packages busybox cpio isolinux libgmock-dev libgtest-dev libstb-dev mmdebstrap \
  syslinux-common xorriso
build -DYOLO_TESTS=ON
test=$root/build/tests/bin/device_test
filter=${1:-GoldenTest.*:*/*vnni_*}
if [[ $("$test" --gtest_list_tests --gtest_filter="$filter") != *$'\n  '* ]]; then
  echo "No test matches '$filter'." >&2
  exit 2
fi
mkdir -p "$root/build/bochs"
cd "$root/build/bochs"

if [[ ! -f disc/linux ]]; then
  # Debian 12's Bochs has no processor with AVX-VNNI.
  rm -rf emulator
  mmdebstrap --quiet --mode=chrootless --variant=extract \
    --include=bochs,bochs-term,bochsbios,vgabios trixie emulator
  apt-get download "$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends/ { print $2 }')"
  mkdir -p disc
  dpkg-deb --fsys-tarfile linux-image-*.deb | tar -xO --wildcards './boot/vmlinuz-*' >kernel
  mv kernel disc/linux
  rm linux-image-*.deb
fi

mapfile -t needed < <(ldd "$test" /bin/busybox | grep -oP '\s\K/\S+' | sort -u)
rm -rf files && mkdir files
cp --parents --dereference -t files "${needed[@]}" /bin/busybox "$root"/models/digits/{digits.yolo,sample.jpg} \
  "$root"/tests/model/golden/*.yolo
strip "$test" -o files/test
printf %s "IsaTest.*:$filter" >files/filter
cat >files/init <<'END'
#!/bin/busybox sh
YOLO_TEST_ISAS=avx2,avx-vnni,avx512-vnni /test --gtest_color=no --gtest_filter="$(busybox cat /filter)"
echo "Exit status $?"
busybox dmesg | busybox grep 'test\['  # Where it crashed, if it did.
busybox sleep 1
busybox reboot -f
END
chmod +x files/init
(cd files && find . | cpio --quiet -o -H newc) >disc/initrd

# Bochs misreports the size of compacted register state, for which Linux would turn AVX off.
echo "default linux initrd=initrd console=ttyS0,115200 quiet reboot=triple mitigations=off clearcpuid=xsaves,xsavec,pku,fsrm" >disc/isolinux.cfg
cp /usr/lib/ISOLINUX/isolinux.bin /usr/lib/syslinux/modules/bios/ldlinux.c32 disc
xorrisofs -quiet -o disc.iso -b isolinux.bin -no-emul-boot -boot-load-size 4 -boot-info-table disc
cat >bochsrc <<'END'
cpu: model=sapphire_rapids, ips=200000000, reset_on_triple_fault=0
megs: 512
romimage: file=emulator/usr/share/bochs/BIOS-bochs-legacy
vgaromimage: file=emulator/usr/share/vgabios/vgabios.bin
ata0-master: type=cdrom, path=disc.iso, status=inserted
boot: cdrom
com1: enabled=1, mode=file, dev=console.txt
display_library: term
sound: driver=dummy
log: bochs.log
END
lib=$PWD/emulator/usr/lib/x86_64-linux-gnu
: >console.txt
# Bochs wants a terminal, and ends with a failure at the triple fault that stands for a power-off.
TERM=vt100 LTDL_LIBRARY_PATH=$lib/bochs/plugins timeout 3h script --quiet /dev/null --command \
  "$(printf '%q ' "$lib/ld-linux-x86-64.so.2" --library-path "$lib:$lib/pulseaudio" \
    emulator/usr/bin/bochs-bin -q -unlock -f bochsrc)" </dev/null >screen.txt || true
cat console.txt
grep -q '^Exit status 0' console.txt
