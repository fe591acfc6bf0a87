#!/bin/bash
# Follows docs/operations.md in a booted system that is thrown away; see fresh_roots.py.
set -Eeuxo pipefail
trap 'journalctl --unit "yolo-*" --no-pager | tail -n 30' ERR
export DEBIAN_FRONTEND=noninteractive
sample=/usr/share/yolo/sample.jpg
soon() { timeout 30 sh -c "until $1; do sleep 0.2; done"; }
served_by() {
  soon "yolo-client detect --format jsonl ${*:2} $sample | grep '\"device\": *\"$1\".*label'"
}
pid() { systemctl show --property MainPID --value yolo-server; }

# Installing starts a confined server, which needs no XRT.
apt-get install -qq /packages/yolo-{client,server}_*.deb
test ! -e /usr/lib/x86_64-linux-gnu/libxrt_core.so.2
yolo-client detect --draw /tmp/drawn "$sample"
test "$(stat --format %U "/proc/$(pid)")" = yolo
grep 'CapEff:.0*$' "/proc/$(pid)/status"
grep 'Seccomp:.2' "/proc/$(pid)/status"

# A new model needs no restart, and a crash gets one.
cp /usr/share/yolo/models/digits.yolo /var/lib/yolo/models/gate.yolo
rm /var/lib/yolo/models/digits.yolo
served_by cpu --model gate
systemctl kill --signal KILL yolo-server
served_by cpu --model gate

apt-get install -qq /packages/yolo-client-dev_*.deb
cmake -S /examples -B /tmp/example
cmake --build /tmp/example
/tmp/example/example-detect 127.0.0.1:50051 "$sample"

# Both services drive a card through XRT from within their sandboxes.
apt-get install -qq /packages/yolo-card_*.deb
test "$(systemctl is-enabled yolo-card || true)" = disabled
for name in yolo-card yolo-server; do
  mkdir "/etc/systemd/system/$name.service.d"
  printf '[Service]\nExecStart=\nExecStart=%s\n' "yolo-virtual-cards --board kv260 -- $name \$FLAGS" \
    >"/etc/systemd/system/$name.service.d/virtual.conf"
done
systemctl daemon-reload
systemctl restart yolo-server
served_by 0000:01:00.1

rm -r /etc/systemd/system/yolo-server.service.d
systemctl daemon-reload
openssl req -x509 -newkey rsa:2048 -noenc -subj /CN=localhost -keyout /tmp/key -out /tmp/pem 2>/dev/null
install -m 640 /tmp/key /tmp/pem /etc/yolo
echo 'FLAGS="--tls-cert /etc/yolo/pem --tls-key /etc/yolo/key --tls-ca /etc/yolo/pem"' \
  >/etc/default/yolo-card
cat >/etc/default/yolo-server <<'FLAGS'
FLAGS="--models /var/lib/yolo/models --remote-card localhost:50061 \
  --card-tls-cert /etc/yolo/pem --card-tls-key /etc/yolo/key --card-tls-ca /etc/yolo/pem"
FLAGS
systemctl enable --now yolo-card
systemctl restart yolo-server
served_by localhost:50061

# An upgrade restarts the server with the flags that it had, and brings back no built-in model.
before=$(pid)
dpkg --install /packages/yolo-{card,server}_*.deb
test "$(pid)" != "$before"
served_by localhost:50061
systemctl stop yolo-server
test "$(systemctl show --property Result --value yolo-server)" = success

apt-get purge -qq 'yolo-*'
test "$(systemctl is-active yolo-card || true)" = inactive
test -z "$(find /etc/default /etc/systemd/system/*.wants /usr -name 'yolo*')"
test -f /var/lib/yolo/models/gate.yolo -a -f /etc/yolo/key
touch /passed
