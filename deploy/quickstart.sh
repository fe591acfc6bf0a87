#!/usr/bin/env bash
# deploy/quickstart.sh [IMAGE]
# Installs what is missing, builds, gets a model, serves it, prints what it detects in IMAGE or in a
# sample, and draws the boxes in ./detections. With YOLO_BIN set it uses the programs there.
set -euo pipefail
# shellcheck source=deploy/setup.sh
source "$(dirname "$0")/setup.sh"

if (($# > 1)) || [[ ${1:-} == -* ]]; then
  echo "Usage: $0 [IMAGE]" >&2
  exit 2
elif (($# == 1)) && [[ ! -e $1 ]]; then
  echo "$1: no such file" >&2
  exit 1
fi

[[ -n ${YOLO_BIN:-} ]] || build -DYOLO_TESTS=OFF
bin=${YOLO_BIN:-$root/build/bin}

work=$(mktemp -d)
server=
finish() {
  if [[ -n $server ]] && kill "$server" 2>/dev/null; then wait "$server" || true; fi
  rm -r "$work"
}
trap finish EXIT

mkdir -p detections
model=detections/coco.yolo
sample=$work/sample.jpg
echo "Getting a COCO model" >&2
if ! "$bin/yolo-model" pull yolo-fastest-1.1-xl -o "$model" --sample "$sample" 2>"$work/pull.log"; then
  echo "Using the built-in model, which finds only printed digits ($(tail -n 1 "$work/pull.log"))." >&2
  model=$root/models/digits/digits.yolo
  sample=$root/models/digits/sample.jpg
fi

# Free ports, so that a server that is already running does not get in the way.
touch "$work/server.log"
"$bin/yolo-server" --models "$model" --listen 127.0.0.1:0 --metrics-listen 127.0.0.1:0 \
  2>>"$work/server.log" &
server=$!
until [[ $(<"$work/server.log") =~ ready:\ gRPC\ on\ ([^,]+), ]]; do
  if ! kill -0 "$server" 2>/dev/null; then
    cat "$work/server.log" >&2
    exit 1
  fi
  sleep 0.05
done

"$bin/yolo-client" detect --server "${BASH_REMATCH[1]}" --draw detections "${1:-$sample}"

printf '\nThe picture is in %s. To go on:\n  %q --models %q &\n  %q detect IMAGE\n' \
  "$PWD/detections" "$bin/yolo-server" "$model" "$bin/yolo-client" >&2
