"""Fresh Debian 12 systems in folders, and a Dockerfile's steps run in them. It takes root."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

# A network that inspects TLS needs its authorities in there too.
HOST_AUTHORITIES = Path("/usr/local/share/ca-certificates")


class Root:
    """A copy of the smallest Debian, which is bootstrapped once beside it."""

    def __init__(self, path):
        base = path.with_name("debian")
        if not base.exists():
            partial = base.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            command = ["debootstrap", "--variant=minbase", "bookworm", partial]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            partial.rename(base)
        shutil.rmtree(path, ignore_errors=True)
        subprocess.run(["cp", "--archive", base, path], check=True)
        if HOST_AUTHORITIES.exists():
            shutil.copytree(HOST_AUTHORITIES, path / HOST_AUTHORITIES.relative_to("/"))
        # An installer or a container engine writes this, and debootstrap does not.
        (path / "etc/hosts").write_text("127.0.0.1 localhost\n")
        self.path = path
        self.folder = "/"
        self.user = None
        self.command = {}

    def outside(self, inside):
        return self.path / Path(self.folder, inside).relative_to("/")

    def nspawn(self, *words):
        options = ["--quiet", "--register=no", "--keep-unit", "--console=pipe"]
        return ["systemd-nspawn", *options, f"--directory={self.path}", *map(str, words)]

    def run(self, script, *options):
        """Fails with the script. The roots share one cache of compiled files."""
        cache = self.path.with_name("ccache")
        cache.mkdir(exist_ok=True)
        options += (f"--bind={cache}:/root/.cache/ccache", f"--chdir={self.folder}", "--as-pid2")
        options += tuple(f"--setenv={name}" for name in os.environ if name == "PIP_CERT")
        subprocess.run(self.nspawn(*options, "sh", "-ec", script), check=True)


def build_image(dockerfile, context, folder):
    """Returns the last stage. Only what our Dockerfile uses is understood."""
    stages = {}
    for line in dockerfile.read_text().replace("\\\n", "").splitlines():
        match line.split(maxsplit=1):
            case ["FROM", rest]:
                name = re.fullmatch(r"debian:12-slim(?: AS (\w+))?", rest)[1] or "image"
                root = stages[name] = Root(folder / name)
            case ["WORKDIR", inside]:
                root.folder = inside
                root.outside(".").mkdir(parents=True)
            case ["COPY", rest]:
                source, target = rest.split()
                root.outside(target).mkdir(exist_ok=True)
                command = ["cp", "--archive", f"{context}/{source}", root.outside(target)]
                subprocess.run(command, check=True)
            case ["RUN", rest] if rest.startswith("--mount"):
                pattern = r"--mount=from=(\w+),source=(\S+),target=(\S+) (.*)"
                stage, source, target, script = re.fullmatch(pattern, rest).groups()
                root.run(script, f"--bind-ro={stages[stage].outside(source)}:{target}")
            case ["RUN", script]:
                root.run(script)
            case ["USER", user]:
                root.user = user
            case ["ENTRYPOINT" | "CMD" as kind, words]:
                root.command[kind] = json.loads(words)
            case [] | ["#" | "EXPOSE", *_]:
                pass
            case _:
                raise ValueError(f"{dockerfile}: not understood: {line}")
    return root
