"""A real Prometheus, with the shipped configuration, rules and dashboards, watches four servers."""

import contextlib
import json
import math
import re
import shutil
import subprocess
import time
import urllib.error
import urllib.parse
from types import SimpleNamespace

import grpc
import pytest
from certificates import issue
from farming import Farm, Traffic, await_state, card, free_port
from serving import DIGITS_MODEL, DIGITS_SAMPLE, ROOT, Server, http_get, messages, wait_for
from test_standard_clients import program

JPEG = DIGITS_SAMPLE.read_bytes()
DASHBOARDS = {
    path.stem: json.loads(path.read_text())
    for path in sorted((ROOT / "deploy/grafana/dashboards").iterdir())
}
PANELS = {
    f"{name}: {panel['title']}": panel
    for name, dashboard in DASHBOARDS.items()
    for panel in dashboard["panels"]
    if panel["type"] != "row"
}
WATTS, CELSIUS = 20, 61
# docs/accelerator.md: the array of a kv260 is 8 x 16 x 16, at 300 MHz.
PEAK_GOPS = 2 * 8 * 16 * 16 * 0.3


class Prometheus:
    """As shipped, but with these targets, and intervals and waits that are 60 times shorter."""

    def __init__(self, folder, servers):
        def quicken(match):
            return f"{match[1]}: {int(match[2]) * {'s': 1000, 'm': 60_000}[match[3]] // 60}ms"

        targets = json.dumps([server.metrics_address for server in servers])
        for path in (ROOT / "deploy/prometheus").iterdir():
            text = path.read_text().replace('["127.0.0.1:9464"]', targets)
            (folder / path.name).write_text(re.sub(r"(_interval|for): (\d+)([sm])", quicken, text))
        self.address = f"127.0.0.1:{free_port()}"
        command = [program("prometheus"), "--config.file=prometheus.yml", "--log.level=warn"]
        command += ["--storage.tsdb.path=data", f"--web.listen-address={self.address}"]
        self.process = subprocess.Popen(command, cwd=folder)

    def close(self):
        self.process.kill()
        self.process.wait()

    def get(self, path, **parameters):
        url = f"http://{self.address}/api/v1/{path}?{urllib.parse.urlencode(parameters)}"
        return json.loads(http_get(url))["data"]

    def now(self, expr):
        """Is empty while Prometheus is starting."""
        assert self.process.poll() is None
        with contextlib.suppress(urllib.error.URLError):
            return self.get("query", query=expr)["result"]
        return []

    def whole_moment(self):
        """The next time with every target up. On a busy machine some scrapes time out."""

        def attempt():
            moment = time.time()
            wait_for(lambda: self.now(f"min(timestamp(up)) > {moment}"))
            return not self.get("query", query="up == 0", time=moment)["result"] and moment

        return wait_for(attempt)

    def firing(self, name):
        """The instances that have this alert."""
        alerts = self.now(f'ALERTS{{alertname="{name}", alertstate="firing"}}')
        return {alert["metric"]["instance"] for alert in alerts}


def series_names(server):
    return {line.rsplit(" ", 1)[0] for line in server.metrics().splitlines()}


@pytest.fixture(scope="module")
def watched(tmp_path_factory, digit_work):
    """A farm that works under load and then loses its cards, beside three idle servers."""
    folder = tmp_path_factory.mktemp("monitoring")
    certificate, key = issue(folder, "server", days=10)
    with contextlib.ExitStack() as stack:
        sensors = f"--watts {WATTS} --celsius {CELSIUS}"
        flags = ["--audit-every", 2, "--max-queue-delay", 60_000]
        farm = stack.enter_context(Farm(2, "kv260", *flags, first=sensors))
        plain, off, missed = (
            stack.enter_context(Server(DIGITS_MODEL, "--threads", 1, *flags))
            for flags in (
                ["--tls-cert", certificate, "--tls-key", key],
                ["--xclbin", folder, "--cards", "off"],
                ["--xclbin", folder],
            )
        )
        prometheus = Prometheus(folder, [farm, plain, off, missed])
        stack.callback(prometheus.close)
        wait_for(lambda: len(prometheus.now("yolo_build_info")) == 4)
        start = time.time()

        def await_rise(selector):
            wait_for(lambda: prometheus.now(f"increase({selector}[1m]) > 0"))

        with Traffic(farm, *digit_work, threads=4) as traffic:
            traffic.await_answers_from(card(0), card(1))
            with pytest.raises(grpc.RpcError):
                farm.detect(encoded=b"junk")
            for name in farm.cards.names:
                await_rise(f'yolo_device_audits_total{{device="{name}"}}')
                await_rise(f'yolo_layer_seconds_total{{device="{name}"}}')
            wait_for(lambda: prometheus.firing("YoloCpuFallback"))
            healthy_at = prometheus.whole_moment()

            farm.cards.set(fault="command-error")
            wait_for(lambda: farm.metrics_address in prometheus.firing("YoloCpuFallback"))
            await_rise('yolo_layer_seconds_total{device="cpu"}')
            wait_for(lambda: farm.metrics_address in prometheus.firing("YoloCardQuarantined"))
        yield SimpleNamespace(
            prometheus=prometheus,
            farm=farm,
            missed=missed,
            start=start,
            healthy_at=healthy_at,
            end=prometheus.whole_moment(),
        )


def interpolate(query, **chosen):
    """Fills in variables as Grafana does. Those not chosen are All."""
    values = dict.fromkeys(["job", "instance", "model", "device", "priority"], ".*")
    values |= {name: value.replace(".", r"\\.") for name, value in chosen.items()}
    values |= {"__rate_interval": "1m", "__range": "1h"}
    return re.sub(r"\$(\w+)", lambda match: values[match[1]], query)


def shown(watched, panel, at=None, **chosen):
    """For each query of a panel, the labels and last value of the series that have a number."""
    answers = []
    for target in panel["targets"]:
        query, end = interpolate(target["expr"], **chosen), at or watched.end
        if target["instant"]:
            found = watched.prometheus.get("query", query=query, time=end)["result"]
        else:
            steps = {"start": end - math.ceil(end - watched.start), "end": end, "step": 0.5}
            found = watched.prometheus.get("query_range", query=query, **steps)["result"]
        answers.append([])
        for series in found:
            values = [float(value) for _, value in series.get("values") or [series["value"]]]
            if numbers := list(filter(math.isfinite, values)):
                answers[-1].append((series["metric"], numbers[-1]))
    return answers


def test_failing_all_cards_fires_the_fallback_alert_and_having_none_does_not(watched):
    def fired(until):
        alerts = 'max_over_time(ALERTS{alertname="YoloCpuFallback", alertstate="firing"}[1h])'
        found = watched.prometheus.get("query", query=alerts, time=until)["result"]
        return {alert["metric"]["instance"] for alert in found}

    assert fired(watched.healthy_at) == {watched.missed.metrics_address}
    assert fired(watched.end) == {watched.missed.metrics_address, watched.farm.metrics_address}


def test_every_rule_evaluates_and_reads_metrics_that_exist(watched):
    rules = [rule for it in watched.prometheus.get("rules")["groups"] for rule in it["rules"]]
    assert {rule["health"] for rule in rules} == {"ok"}
    for rule in rules:
        for selector in re.findall(r"yolo_\w+(?:\{.*?\})?", rule["query"]):
            assert watched.prometheus.get("series", **{"match[]": selector}), selector


@pytest.mark.parametrize("title", PANELS)
def test_every_query_of_a_panel_returns_data(watched, title):
    panel = PANELS[title]
    # A card that has failed has no sensors, and a figure shows only the present.
    at = watched.healthy_at if panel["type"] == "stat" else None
    for target, answer in zip(panel["targets"], shown(watched, panel, at), strict=True):
        assert answer, target["expr"]
        legends = [
            re.sub(r"\{\{(\w+)\}\}", lambda m, it=labels: it.get(m[1], ""), target["legendFormat"])
            if "legendFormat" in target
            else str(labels)
            for labels, _ in answer
        ]
        assert len(set(legends)) == len(legends)
        for (labels, _), legend in zip(answer, legends, strict=True):
            if (
                labels.get("device") in watched.farm.cards.names
                or labels.get("simulated") == "true"
            ):
                assert "(simulated)" in legend or "'simulated': 'true'" in legend
    elsewhere = shown(watched, panel, at, instance="another:9464")
    # That alert is about no one server. It may fire before Prometheus has found its targets.
    assert all(it == {"alertname": "YoloServiceDown"} for each in elsewhere for it, _ in each)


@pytest.mark.parametrize("name", DASHBOARDS)
def test_variables_offer_what_there_is_and_queries_use_no_others(watched, name):
    expected = {
        "job": {"yolo"},
        "instance": {it["metric"]["instance"] for it in watched.prometheus.now("up")},
        "model": {"digits"},
        "priority": {"live", "bulk"},
        "device": {"cpu", f"{card(0)} (simulated)", f"{card(1)} (simulated)"},
    }
    variables = DASHBOARDS[name]["templating"]["list"]
    used = set(re.findall(r"\$\{?([a-z]+)", json.dumps(DASHBOARDS[name]["panels"])))
    assert used == {variable["name"] for variable in variables}
    for variable in variables[1:]:
        call, inner = re.fullmatch(r"(\w+)\((.*)\)", interpolate(variable["query"])).groups()
        if call == "label_values":
            selector, label = inner.rsplit(", ", 1)
            offered = watched.prometheus.get(f"label/{label}/values", **{"match[]": selector})
        else:
            pattern = variable["regex"].strip("/").replace("(?<", "(?P<")
            rows = [it["metric"].items() for it in watched.prometheus.now(inner)]
            found = [re.search(pattern, ",".join(f'{k}="{v}"' for k, v in row)) for row in rows]
            assert {match["value"] for match in found} == {"cpu", card(0), card(1)}
            offered = [match["text"] for match in found]
        assert set(offered) == expected[variable["name"]]


def test_panels_show_the_figures_of_the_chosen_card(watched):
    def value(title):
        chosen = {"instance": watched.farm.metrics_address, "device": card(1), "model": "digits"}
        [[(_, number)]] = shown(watched, PANELS[title], watched.healthy_at, **chosen)
        return number

    assert (value("farm: Power"), value("farm: Hottest")) == (WATTS, CELSIUS)
    assert (value("farm: Working"), value("farm: Out of service")) == (1, 0)
    # The estimated time is the same for every image.
    timed = {"device": card(1), "model": "digits"}
    seconds, operations, images = (
        watched.farm.metric(f"yolo_{name}", **timed)
        for name in ("network_seconds_total", "network_operations_total", "batch_size_sum")
    )
    gops = operations / seconds / 1e9
    assert value("layers: Network time") == pytest.approx(seconds / images, rel=0.2)
    assert value("layers: Speed within an image") == pytest.approx(gops, rel=0.05)
    assert value("layers: Network efficiency") == pytest.approx(gops / PEAK_GOPS, rel=0.05)


def test_the_timeline_names_each_state(watched):
    panel = PANELS["farm: State"]
    names = panel["fieldConfig"]["defaults"]["mappings"][0]["options"]
    exported = watched.prometheus.get("label/state/values")
    assert sorted(it["text"] for it in names.values()) == exported
    [bands] = shown(watched, panel, watched.healthy_at)
    assert [names[f"{number:.0f}"]["text"] for _, number in bands] == ["serving"] * 6


def test_nothing_that_a_client_sends_adds_a_series(start_server):
    server = start_server(DIGITS_MODEL)
    server.detect(encoded=JPEG)
    server.metrics()
    before = series_names(server)
    for name in [*(f"model-{n}" for n in range(50)), 'a"} 1\nyolo_b{c="', "新", "x" * 5000]:
        request = messages.DetectRequest(encoded=JPEG, model=name)
        with pytest.raises(grpc.RpcError, match="NOT_FOUND"):
            server.stub.Detect(request)
        [reply] = server.stub.DetectStream(iter([messages.DetectStreamRequest(request=request)]))
        assert reply.HasField("failure")
    with pytest.raises(grpc.RpcError, match="INVALID_ARGUMENT"):
        server.detect(encoded=JPEG, priority=77)
    assert series_names(server) == before


def test_bulk_requests_count_apart_and_an_unloaded_model_leaves_no_series_on_cards(tmp_path):
    for name in ("kept", "passing"):
        shutil.copy(DIGITS_MODEL, tmp_path / f"{name}.yolo")
    with Farm(1, models=tmp_path) as farm:
        await_state(farm, card(0), "serving")
        for priority in ("PRIORITY_LIVE", "PRIORITY_BULK", "PRIORITY_BULK"):
            assert farm.detect(encoded=JPEG, model="passing", priority=priority).simulated
        for metric in ("yolo_requests_total", "yolo_request_duration_seconds_count"):
            assert [farm.metric(metric, priority=it) for it in ("live", "bulk")] == [1, 2]
        (tmp_path / "passing.yolo").unlink()
        wait_for(lambda: farm.metric("yolo_model_info") == 1)
        assert "passing" not in farm.metrics()


def test_a_server_that_requires_cards_is_ready_only_with_one():
    with Farm(1, "kv260", "--cards", "require") as farm:
        assert (farm.metric("yolo_ready"), farm.metric("yolo_cards_expected")) == (1, 1)
        assert 0 < time.time() - farm.metric("yolo_start_timestamp_seconds") < 120
        farm.cards.set(fault="command-error")
        request = farm.stub.Detect.future(messages.DetectRequest(encoded=JPEG))
        wait_for(lambda: farm.metric("yolo_ready") == 0)
        request.cancel()
