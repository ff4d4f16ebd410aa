"""Keys and certificates for one check, made by `openssl`."""

from __future__ import annotations

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Identity:
    key: Path
    certificate: Path


def make_identity(folder: Path, name: str, authority: Identity | None = None) -> Identity:
    """One for 127.0.0.1 that the authority has signed, or else a new authority."""
    made = Identity(folder / f"{name}.key", folder / f"{name}.crt")
    command = ["openssl", "req", "-x509", "-nodes", "-days", "1", "-subj", f"/CN={name}"]
    command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    command += ["-keyout", str(made.key), "-out", str(made.certificate)]
    if authority:
        command += ["-CAkey", str(authority.key), "-CA", str(authority.certificate)]
        command += ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"]
    subprocess.run(command, check=True, capture_output=True)
    return made


class Tls:
    """An authority, a server and a client that it has signed, and the flags that make the server use them."""

    def __init__(self, folder: Path, verifies_clients: bool) -> None:
        self.authority = make_identity(folder, "authority")
        self.client = make_identity(folder, "client", self.authority)
        server = make_identity(folder, "server", self.authority)
        files = {"server_key": server.key, "server_cert": server.certificate, "custom_ca": self.authority.certificate}
        fields = {name: path.read_text() for name, path in files.items()} | {"client_verify": verifies_clients}
        config = folder / "ssl.config"
        config.write_text("".join(f"{name}: {json.dumps(value)}\n" for name, value in fields.items()))
        self.flags = [f"--ssl_config_file={config}", "--rest_api_enable_tls"]
