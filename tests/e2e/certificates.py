"""Throwaway certificates for loopback."""

import subprocess
from pathlib import Path


def issue(
    folder: Path, name: str, authority: str | None = None, days: int = 2
) -> tuple[Path, Path]:
    """Makes NAME.pem and NAME.key. Without an authority, it is one."""
    certificate, key = folder / f"{name}.pem", folder / f"{name}.key"
    command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    command += [
        "-noenc",
        "-subj",
        f"/CN={name}",
        "-days",
        str(days),
        "-out",
        certificate,
        "-keyout",
        key,
    ]
    if authority:
        command += ["-CA", folder / f"{authority}.pem", "-CAkey", folder / f"{authority}.key"]
        command += ["-addext", "subjectAltName=IP:127.0.0.1,DNS:localhost"]
        command += ["-addext", "basicConstraints=CA:FALSE"]
    subprocess.run(command, check=True, capture_output=True)
    return certificate, key


def mutual_flags(prefix: str, folder: Path, name: str, authority: str = "ca") -> list[object]:
    """Flags for a new certificate from `authority`, trusting ca.pem."""
    certificate, key = issue(folder, name, authority)
    return [f"{prefix}cert", certificate, f"{prefix}key", key, f"{prefix}ca", folder / "ca.pem"]
