"""A real kube-apiserver on loopback. It has no controllers or nodes, so nothing runs in it."""

import json
import secrets
import subprocess
from contextlib import ExitStack, contextmanager

from certificates import issue
from farming import free_port
from serving import run, wait_for


class Cluster:
    def __init__(self, kubeconfig):
        self.flags = ["--kubeconfig", kubeconfig]
        self._cache = kubeconfig.with_name("cache")

    def kubectl(self, *words, **options):
        return run("kubectl", *self.flags, "--cache-dir", self._cache, *words, **options)

    def create(self, objects, *flags):
        """Unknown fields and warnings are errors."""
        text = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
        strict = ["--validate=strict", "--warnings-as-errors"]
        return self.kubectl("create", "--filename=-", *strict, *flags, input=text)


@contextmanager
def api_server(folder):
    authority, _ = issue(folder, "ca")
    certificate, key = issue(folder, "api", "ca")
    token = secrets.token_hex()
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    store, peers, port = (
        f"http://127.0.0.1:{free_port()}",
        f"http://127.0.0.1:{free_port()}",
        free_port(),
    )
    etcd = {
        "data-dir": folder / "etcd",
        "listen-client-urls": store,
        "advertise-client-urls": store,
        "listen-peer-urls": peers,
        "initial-advertise-peer-urls": peers,
        "initial-cluster": f"default={peers}",
    }
    api = {
        "etcd-servers": store,
        "bind-address": "127.0.0.1",
        "advertise-address": "127.0.0.1",
        "external-hostname": "127.0.0.1",
        "secure-port": port,
        "endpoint-reconciler-type": "none",
        "service-cluster-ip-range": "10.0.0.0/24",
        "tls-cert-file": certificate,
        "tls-private-key-file": key,
        "service-account-issuer": "https://localhost",
        "service-account-key-file": certificate,
        "service-account-signing-key-file": key,
        "token-auth-file": folder / "tokens.csv",
        "authorization-mode": "RBAC",
    }
    server = {"server": f"https://127.0.0.1:{port}", "certificate-authority": str(authority)}
    kubeconfig = folder / "kubeconfig"
    kubeconfig.touch(0o600)
    kubeconfig.write_text(
        json.dumps(
            {
                "apiVersion": "v1",
                "kind": "Config",
                "clusters": [{"name": "test", "cluster": server}],
                "users": [{"name": "admin", "user": {"token": token}}],
                "contexts": [{"name": "test", "context": {"cluster": "test", "user": "admin"}}],
                "current-context": "test",
            }
        )
    )
    cluster, log = Cluster(kubeconfig), folder / "log"
    with ExitStack() as stack:
        output = stack.enter_context(log.open("a"))
        processes = []
        for program, flags in (("etcd", etcd), ("kube-apiserver", api)):
            command = [program, *(f"--{flag}={value}" for flag, value in flags.items())]
            processes.append(subprocess.Popen(command, stdout=output, stderr=output))
            stack.callback(processes[-1].wait)
            stack.callback(processes[-1].kill)

        def ready():
            assert all(process.poll() is None for process in processes), log.read_text()
            return cluster.kubectl("get", "--raw=/readyz").returncode == 0

        wait_for(ready, log.read_text)
        yield cluster
