"""The Helm chart and the Compose file: what their tools make of them, and what they would run."""

import copy
import json
import os
import re
import shutil
from pathlib import Path

import pytest
import yaml
from certificates import issue, mutual_flags
from cluster import api_server
from farming import Board, Cards
from serving import (
    BIN_DIR,
    DIGITS_MODEL,
    DIGITS_SAMPLE,
    ROOT,
    Server,
    client_command,
    http_get,
    run,
    wait_for,
)

DEPLOY = ROOT / "deploy"
CHART = DEPLOY / "helm" / "yolo"
U55C = "amd.com/xilinx_u55c_gen3x16_xdma_base_3-0"

IMAGE = {"image": {"repository": "yolo"}}
TOKENS = {"tls": {"secret": "server"}, "tokens": {"secret": "tokens"}}
CARDS = {
    "resource": U55C,
    "count": 2,
    "xclbinVolume": {"persistentVolumeClaim": {"claimName": "xclbins"}},
}
VARIANTS = {
    "plaintext": {"insecure": True},
    "tokens": {**TOKENS, "models": {"volume": {"persistentVolumeClaim": {"claimName": "models"}}}},
    "mutual": {"tls": {"secret": "server", "clientCASecret": "clients", "probeSecret": "probe"}},
    "cards": {**TOKENS, "cards": {**CARDS, "use": "require"}},
    "boards": {
        **TOKENS,
        "replicas": 1,
        "cards": {"boards": ["kria1:50061"], "boardSecret": "boards"},
    },
    "everything": {
        **TOKENS,
        "image": {"repository": "yolo", "digest": "sha256:" + "0" * 64, "pullSecrets": ["pull"]},
        "cards": CARDS,
        "server": {"maxConnectionAgeSeconds": 2_000_000, "extraArgs": ["--audit-every=10"]},
        "service": {"type": "LoadBalancer", "port": 443, "annotations": {"team": "vision"}},
        "disruptionBudget": {"maxUnavailable": "25%"},
        "autoscaling": {"enabled": True},
        "serviceMonitor": {"enabled": True, "labels": {"release": "monitoring"}},
        "prometheusRule": {"enabled": True},
        "dashboards": {"enabled": True},
        "podSecurityContext": {"supplementalGroups": [109]},
        "podLabels": {"team": "vision"},
        "nodeSelector": {"fpga": "true"},
        "tolerations": [{"key": "fpga", "operator": "Exists"}],
    },
}


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not on PATH")


def checked(result):
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def helm(command, values, *flags, release="yolo"):
    need("helm")
    words = [command, release, CHART, "--namespace=vision", "--values=-", *flags]
    return run("helm", *words, input=json.dumps(IMAGE | values))


def template(values, **options):
    return helm("template", values, "--kubeconfig", os.devnull, **options)


def render(values, **options):
    return [it for it in yaml.safe_load_all(checked(template(values, **options))) if it]


def only(kind, objects):
    [found] = [it for it in objects if it["kind"] == kind]
    return found


def pod_of(objects):
    """What the Deployment's controller would create. Pod Security is enforced only on that."""
    pod = copy.deepcopy(only("Deployment", objects)["spec"]["template"])
    pod["metadata"] |= {"name": "yolo", "namespace": "vision"}
    return {"apiVersion": "v1", "kind": "Pod", **pod}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    need("etcd", "kube-apiserver", "kubectl", "helm")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NO_PROXY", "127.0.0.1")
        with api_server(tmp_path_factory.mktemp("cluster")) as cluster:
            definitions = Path(__file__).with_name("monitoring_crds.yaml")
            for words in (
                ["create", "--filename", definitions],
                ["create", "namespace", "vision"],
                ["label", "namespace", "vision", "pod-security.kubernetes.io/enforce=restricted"],
                ["create", "serviceaccount", "default", "--namespace=vision"],
                ["wait", "--for=condition=Established", "--filename", definitions],
            ):
                checked(cluster.kubectl(*words))
            yield cluster


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_api_server_accepts_the_chart_and_its_pod(cluster, variant):
    objects = render(VARIANTS[variant], release="a-name-of-the-greatest-length".ljust(53, "x"))
    checked(cluster.create([*objects, pod_of(objects)], "--dry-run=server"))


def test_the_api_server_rejects_what_is_wrong(cluster):
    def complaint(manifest):
        result = cluster.create([manifest], "--dry-run=server")
        assert result.returncode != 0
        return result.stderr

    objects = render({**TOKENS, "serviceMonitor": {"enabled": True}})
    only("Deployment", objects)["spec"]["strategy"]["rollingUpdate"]["maxSurge"] = 0
    assert "may not be 0" in complaint(only("Deployment", objects))
    only("ServiceMonitor", objects)["spec"]["endpoint"] = []
    assert "unknown field" in complaint(only("ServiceMonitor", objects))
    escalating = render({**TOKENS, "securityContext": {"allowPrivilegeEscalation": True}})
    assert 'violates PodSecurity "restricted' in complaint(pod_of(escalating))


def test_a_release_installs_and_upgrades(cluster):
    notes = checked(helm("install", VARIANTS["tokens"], *cluster.flags, release="live"))
    assert "--server live-yolo-headless.vision.svc:50051 --tls-ca" in notes
    checked(helm("upgrade", VARIANTS["everything"], *cluster.flags, release="live"))
    checked(
        cluster.kubectl("get", "--namespace=vision", "hpa/live-yolo", "servicemonitor/live-yolo")
    )


@pytest.mark.parametrize(
    ("values", "advice"),
    [
        ({**TOKENS, "image": {}}, "Set image.repository"),
        ({}, "set insecure=true"),
        ({"tls": {"secret": "server"}}, "set insecure=true"),
        ({"tokens": {"secret": "tokens"}}, "set insecure=true"),
        ({"insecure": "false"}, "boolean"),
        ({"insecure": True, "tls": {"clientCASecret": "ca"}}, "needs tls.secret"),
        ({"tls": {"secret": "server", "clientCASecret": "ca"}}, "tls.probeSecret"),
        ({**TOKENS, "cards": {"resource": U55C}}, "cards.xclbinVolume"),
        ({**TOKENS, "cards": {"use": "require"}}, "no pod would become ready"),
        ({**TOKENS, "cards": {"boards": ["kria1:50061"]}}, "needs cards.boardSecret"),
        ({**VARIANTS["boards"], "replicas": 2}, "a board serves one server"),
        ({**TOKENS, "autoscaling": {"enabled": True, "minReplicas": 9}}, "is above"),
        ({**TOKENS, "replicaCount": 3}, "replicaCount"),
    ],
)
def test_unsafe_and_mistaken_values_are_refused(values, advice):
    result = template(values)
    assert result.returncode != 0 and advice in result.stderr


@pytest.mark.parametrize(
    ("variant", "surges"), [("tokens", True), ("cards", False), ("boards", False)]
)
def test_a_rollout_frees_cards_first_and_lets_servers_drain(variant, surges):
    objects = render(
        VARIANTS[variant] | {"server": {"shutdownDelaySeconds": 7, "drainTimeoutSeconds": 90}}
    )
    update = only("Deployment", objects)["spec"]["strategy"]["rollingUpdate"]
    assert (update["maxSurge"] != 0) == (update["maxUnavailable"] == 0) == surges
    pod = pod_of(objects)["spec"]
    [container] = pod["containers"]
    assert container["resources"]["limits"].get(U55C) == (2 if variant == "cards" else None)
    assert {"--shutdown-delay=7", "--drain-timeout=90"} <= set(container["args"])
    assert pod["terminationGracePeriodSeconds"] > 7 + 90 + 5


def test_monitoring_finds_each_pod_once_and_has_the_shipped_files():
    objects = render(VARIANTS["everything"])
    monitor = only("ServiceMonitor", objects)["spec"]
    wanted = monitor["selector"]["matchLabels"].items()
    services = [it for it in objects if it["kind"] == "Service"]
    [service] = [it for it in services if wanted <= it["metadata"]["labels"].items()]
    assert service["spec"]["clusterIP"] == "None"
    assert service["spec"]["selector"].items() <= pod_of(objects)["metadata"]["labels"].items()
    assert service["metadata"]["labels"][monitor["jobLabel"]] == "yolo"
    assert monitor["endpoints"][0]["port"] in [port["name"] for port in service["spec"]["ports"]]

    alerts = yaml.safe_load((DEPLOY / "prometheus/alerts.yml").read_text())
    assert only("PrometheusRule", objects)["spec"] == alerts
    dashboards = {
        f"yolo-{it.name}": it.read_text() for it in DEPLOY.glob("grafana/dashboards/*.json")
    }
    assert dashboards and only("ConfigMap", objects)["data"] == dashboards


def test_the_chart_is_of_this_version():
    version = checked(run(BIN_DIR / "yolo-server", "--version")).split()[-1]
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == version


class Container:
    """Runs a container's commands on loopback, with folders of this machine for its mounts."""

    def __init__(self, args, mounts, within=()):
        self._mounts = {"/usr/share/yolo/models": DIGITS_MODEL.parent, **mounts}
        flags = dict(word.partition("=")[::2] for word in args)
        self._listen = flags["--listen"]
        self.metrics_listen = flags.get("--metrics-listen", "127.0.0.1:9464")
        own = ("--models=", "--listen=", "--metrics-listen=")
        rest = [self._mounted(word) for word in args if not word.startswith(own)]
        self.server = Server(self._mounted(flags["--models"]), *rest, within=within)

    def _mounted(self, word):
        for inside, outside in self._mounts.items():
            if re.search(f"(^|=){inside}(/|$)", word):
                return word.replace(inside, str(outside))
        assert "/" not in word, f"nothing is mounted for {word}"
        return word

    def listens_on(self, port):
        return self._listen == f"0.0.0.0:{port}"

    def execute(self, program, *words):
        inside = self._listen.replace("0.0.0.0", "127.0.0.1")
        words = [self._mounted(word).replace(inside, self.server.address) for word in words]
        return run(BIN_DIR / program, *words)


class Pod(Container):
    """Stands in for the kubelet. `volumes` has a folder for each Secret's or claim's name."""

    def __init__(self, values, volumes, within=()):
        pod = pod_of(render(values | {"server": {"shutdownDelaySeconds": 0}}))["spec"]
        [self._spec] = pod["containers"]
        names = {
            it["name"]: it.get("secret", {}).get("secretName")
            or it.get("persistentVolumeClaim", {}).get("claimName")
            for it in pod["volumes"]
        }
        mounts = {
            it["mountPath"]: volumes[names[it["name"]]]
            for it in self._spec["volumeMounts"]
            if names[it["name"]]
        }
        super().__init__(self._spec["args"], mounts, within)

    def passes(self, kind):
        probe = self._spec[f"{kind}Probe"]
        if "exec" in probe:
            return self.execute(*probe["exec"]["command"]).returncode == 0
        if "grpc" in probe:
            return self.listens_on(probe["grpc"]["port"]) and self.server.healthy()
        ports = {it["name"]: it["containerPort"] for it in self._spec["ports"]}
        assert self.metrics_listen == f"0.0.0.0:{ports[probe['httpGet']['port']]}"
        return bool(http_get(f"http://{self.server.metrics_address}{probe['httpGet']['path']}"))


@pytest.fixture
def volumes(tmp_path):
    """The Secrets and claims that VARIANTS names. Servers and clients have unlike authorities."""
    folders = {"models": DIGITS_MODEL.parent}
    for name in ("server", "clients", "probe", "boards", "tokens"):
        folders[name] = tmp_path / name
        folders[name].mkdir()
    for authority, holders in (("ca", ["server", "boards"]), ("client-ca", ["probe"])):
        issue(tmp_path, authority)
        for name in holders:
            certificate, key = issue(tmp_path, name, authority)
            shutil.copy(certificate, folders[name] / "tls.crt")
            shutil.copy(key, folders[name] / "tls.key")
    shutil.copy(tmp_path / "ca.pem", folders["boards"] / "ca.crt")
    shutil.copy(tmp_path / "client-ca.pem", folders["clients"] / "ca.crt")
    (folders["tokens"] / "tokens").write_text("a-token-for-this-test\n")
    return folders


@pytest.mark.parametrize("variant", ["plaintext", "tokens", "mutual"])
def test_a_pod_serves_its_clients_and_passes_its_probes(variant, volumes, tmp_path):
    trust = [] if variant == "plaintext" else ["--tls-ca", tmp_path / "ca.pem"]
    proof = {
        "plaintext": [],
        "tokens": ["--token-file", volumes["tokens"] / "tokens"],
        "mutual": ["--tls-cert", tmp_path / "probe.pem", "--tls-key", tmp_path / "probe.key"],
    }[variant]
    pod = Pod(VARIANTS[variant], volumes)
    with pod.server as server:
        assert pod.passes("startup") and pod.passes("liveness") and pod.passes("readiness")
        detect = client_command(server, "detect", DIGITS_SAMPLE, *trust)
        checked(run(*detect, *proof))
        assert (run(*detect).returncode == 0) == (variant == "plaintext")


def test_a_pod_that_loses_its_card_is_unready_but_alive(volumes, tmp_path):
    cards = Cards(1, "u55c")
    pod = Pod(
        VARIANTS["cards"],
        volumes | {"xclbins": cards.folder / "xclbin"},
        within=[*cards.command, "env", "--unset=YOLO_XCLBIN"],
    )
    with pod.server:
        assert pod.passes("readiness")
        cards.set(fault="vanish")
        # Work shows the loss at once, which spares the wait for the server's own test.
        trust = ["--tls-ca", tmp_path / "ca.pem", "--token-file", volumes["tokens"] / "tokens"]
        run(*client_command(pod.server, "detect", *trust, "--timeout=1", DIGITS_SAMPLE))
        wait_for(lambda: not pod.passes("readiness"))
        assert pod.passes("liveness")
        cards.set(fault="none")
        wait_for(lambda: pod.passes("readiness"))


def test_a_pod_reaches_its_board(volumes, tmp_path):
    with Board("kv260", *mutual_flags("--tls-", tmp_path, "kria")) as board:
        cards = {"boards": [board.address], "boardSecret": "boards", "use": "require"}
        pod = Pod(VARIANTS["boards"] | {"cards": cards}, volumes)
        with pod.server:
            wait_for(lambda: pod.passes("readiness"), lambda: pod.server.log)


def compose(**variables):
    need("docker-compose")
    command = [shutil.which("docker-compose"), "--file", DEPLOY / "compose.yaml"]
    return run(*command, "--env-file", os.devnull, "config", "--format=json", env=variables)


def test_compose_has_no_default_password_open_port_or_floating_tag():
    assert "choose a password" in compose().stderr
    services = json.loads(checked(compose(GRAFANA_PASSWORD="chosen")))["services"].values()
    assert {port["host_ip"] for it in services for port in it.get("ports", [])} == {"127.0.0.1"}
    assert all("build" in it or re.search(r":v?\d+\.\d+\.\d+$", it["image"]) for it in services)
    mounts = [mount for it in services for mount in it["volumes"] if mount["type"] == "bind"]
    assert all(mount["read_only"] and any(Path(mount["source"]).iterdir()) for mount in mounts)


def test_composes_server_is_healthy_and_where_prometheus_looks():
    services = json.loads(checked(compose(GRAFANA_PASSWORD="chosen")))["services"]
    service = services["server"]
    container = Container(
        service["command"], {it["target"]: it["source"] for it in service["volumes"]}
    )
    with container.server as server:
        checked(container.execute(*service["healthcheck"]["test"][1:]))
        assert server.detect(encoded=DIGITS_SAMPLE.read_bytes()).detections
    assert container.execute(*service["healthcheck"]["test"][1:]).returncode == 1

    assert [container.listens_on(port["target"]) for port in service["ports"]] == [True]
    assert "--config.file=/etc/prometheus/compose.yml" in services["prometheus"]["command"]
    # It differs from the configuration that test_monitoring.py runs only in its target.
    expected = yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())
    target = container.metrics_listen.replace("0.0.0.0", "server")
    expected["scrape_configs"][0]["static_configs"][0]["targets"] = [target]
    assert yaml.safe_load((DEPLOY / "prometheus/compose.yml").read_text()) == expected
