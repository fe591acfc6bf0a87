"""Tries the last commit as a newcomer would, in fresh Debian roots under build/roots.

As root, with debootstrap and systemd-container installed:

    python3 tests/deploy/fresh_roots.py [image] [service] [readme]
"""

import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from roots import Root, build_image

SOURCE = Path(__file__).resolve().parents[2]
ROOTS = SOURCE / "build" / "roots"
INSTALL = "DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends"


def clone(target):
    shutil.rmtree(target, ignore_errors=True)
    subprocess.run(["git", "clone", "--quiet", SOURCE.as_uri(), target], check=True)
    return target


def image():
    """The Dockerfile's steps, and then its command as its user."""
    context = clone(ROOTS / "context")
    run_image(build_image(context / "deploy/Dockerfile", context, ROOTS))


def run_image(root):
    script = f"""{shlex.join(root.command["ENTRYPOINT"] + root.command["CMD"])} &
        timeout 20 sh -c 'until yolo-client health; do sleep 0.2; done'
        yolo-client detect --format jsonl --draw /tmp /usr/share/yolo/sample.jpg | grep label
        kill $!; wait $!"""
    user, group = root.user.split(":")
    command = ["setpriv", "--reuid", user, "--regid", group, "--clear-groups", "sh", "-ec", script]
    root.run(shlex.join(command), "--private-network", "--read-only")


def service():
    """The packages that `image` made, in a system that systemd has booted."""
    root = Root(ROOTS / "service")
    shutil.copytree(ROOTS / "build/src/build/packages", root.outside("packages"))
    shutil.copytree(SOURCE / "examples", root.outside("examples"))
    shutil.copy(Path(__file__).with_name("operate.sh"), root.path)
    root.run(
        f"""apt-get update -qq
        {INSTALL} cmake dbus g++ make openssl systemd systemd-sysv >/dev/null
        {INSTALL} --download-only /packages/*.deb"""
    )
    # The root has no network, so the packages' ports and their defaults touch nothing else.
    root.outside("etc/systemd/system/operate.service").write_text(
        "[Unit]\nRequires=multi-user.target\nAfter=multi-user.target\n"
        "SuccessAction=poweroff\nFailureAction=poweroff\n"
        "[Service]\nExecStart=/operate.sh\nStandardOutput=file:/operate.log\n"
    )
    boot = root.nspawn("--private-network", "--boot", "--", "--unit=operate.service")
    subprocess.run(boot, check=True, timeout=600, stdin=subprocess.DEVNULL)
    print(root.outside("operate.log").read_text())
    assert root.outside("passed").exists()


def readme():
    """The README's two commands."""
    root = Root(ROOTS / "readme")
    root.folder = "/src"
    clone(root.outside("."))
    # With an empty mirror it downloads no model, and uses the built-in one.
    root.run("YOLO_MODEL_MIRROR=file:///srv deploy/quickstart.sh; ls detections/*.jpg")
    root.run("tests/run.sh")


if __name__ == "__main__":
    ROOTS.mkdir(parents=True, exist_ok=True)
    parts = {part.__name__: part for part in (image, service, readme)}
    for name in sys.argv[1:] or parts:
        parts[name]()
        print(f"{name}: passed", flush=True)
