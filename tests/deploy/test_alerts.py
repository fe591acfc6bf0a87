"""The alert rules, under `promtool test rules`.

Each case changes some series of a healthy server with two cards, and names all the alerts that fire
at certain minutes. Values are a minute apart, in promtool's notation: `0x2 1+2x2` is 0 0 0 1 3 5.
"""

import json
import re

import pytest
from serving import ROOT, run
from test_standard_clients import program

RULES = ROOT / "deploy/prometheus/alerts.yml"
TARGET = 'job="vision",instance="a:9464",namespace="shop"'
FIRING = 'count by (alertname, severity, device, namespace) (ALERTS{alertstate="firing"})'
DAY = 86400

ON, OFF = "1x200", "0x200"
GONE_AT_10 = "1x9 stale"
FROM_10, UNTIL_10 = "0x9 1x190", "1x9 0x190"


def on_device(metric, device, more=""):
    return f'yolo_device_{metric}{{device="{device}",simulated="false"{more}}}'


def state(device, name):
    return on_device("state", device, f',state="{name}"')


def mismatches(device):
    return on_device("audits_total", device, ',result="mismatch"')


def requests(code, priority="live"):
    return f'yolo_requests_total{{model="m",priority="{priority}",code="{code}"}}'


def durations(quick, slow, priority="live"):
    """So many requests a minute take under 1 s, and between 1 and 2.5 s."""
    name, labels = "yolo_request_duration_seconds", f'model="m",priority="{priority}"'
    below = {"1": quick, "2.5": quick + slow, "+Inf": quick + slow}
    buckets = {f'{name}_bucket{{{labels},le="{le}"}}': f"0+{n}x200" for le, n in below.items()}
    return buckets | {f"{name}_count{{{labels}}}": f"0+{quick + slow}x200"}


def healthy_card(name):
    return {
        on_device("info", name): ON,
        state(name, "serving"): ON,
        **{state(name, other): OFF for other in ("throttled", "quarantined", "absent")},
        on_device("images_total", name): "0+450x200",
        on_device("quarantines_total", name): OFF,
        on_device("temperature_celsius", name): "84x200",
        on_device("audits_total", name, ',result="match"'): "0+5x200",
        mismatches(name): OFF,
    }


def leaves(name, to, since=FROM_10, before=UNTIL_10):
    return {state(name, "serving"): before, state(name, to): since}


def expires_in(days):
    return {"yolo_certificate_expiry_timestamp_seconds{}": f"{days * DAY}x200"}


STARTED = "yolo_start_timestamp_seconds{}"
EXPECTED = "yolo_cards_expected{}"
CARDS = healthy_card("x") | healthy_card("y")
HEALTHY = {
    "up{}": ON,
    "yolo_build_info{}": ON,
    "yolo_ready{}": ON,
    STARTED: f"-{DAY}x200",
    EXPECTED: ON,
    "yolo_model_errors{}": OFF,
    on_device("info", "cpu"): ON,
    state("cpu", "serving"): ON,
    on_device("images_total", "cpu"): "0+100x200",
    requests("OK"): "0+1000x200",
    **durations(995, 5),
    **expires_in(15),
    **CARDS,
}
NO_CARDS = dict.fromkeys(CARDS)
# Series that name their own job are of other targets.
REPLICA = {'yolo_ready{job="vision",instance="b:9464"}': ON}
STOPS_AT_10 = dict.fromkeys(HEALTHY) | {
    "up{}": UNTIL_10,
    "yolo_build_info{}": GONE_AT_10,
    "yolo_ready{}": GONE_AT_10,
}
BOTH_QUARANTINED = leaves("x", "quarantined") | leaves("y", "quarantined")
FALLBACK = "CpuFallback critical"
QUARANTINED = ["CardQuarantined warning x", "CardQuarantined warning y"]
MISMATCH = ["AuditMismatch critical x"]
HOT = "CardOverheating warning x"
EXPIRING = "CertificateExpiring warning"

# Each alert is its name, its severity, and its device if it has one.
CASES = {
    "healthy": ({}, {1: [], 30: [], 120: []}),
    "the only server stops": (
        STOPS_AT_10,
        {11: [], 12: ["ServiceDown critical"], 13: ["ServiceDown critical", "ServerDown warning"]},
    ),
    "one of two servers stops": (STOPS_AT_10 | REPLICA, {12: [], 120: ["ServerDown warning"]}),
    "a server never came up": (
        {'up{job="yolo",instance="b:9464",namespace="shop"}': OFF},
        {2: [], 3: ["ServerDown warning"]},
    ),
    "another program is down": ({'up{job="database",instance="a:9464"}': OFF}, {30: []}),
    "one of two servers is unready": (
        {"yolo_ready{}": UNTIL_10} | REPLICA,
        {12: [], 13: ["ServerUnready warning"]},
    ),
    "three restarts": (
        {STARTED: "0x4 300x4 600x4 900x100"},
        {14: [], 15: ["ServerRestarting warning"], 40: []},
    ),
    **{
        f"2% of requests end with {code}": (
            {requests(code): "0x9 20+20x100"},
            {14: [], 17: ["RequestsFailing critical"]},
        )
        for code in ("INTERNAL", "UNAVAILABLE", "DEADLINE_EXCEEDED")
    },
    "few requests fail": ({requests("INTERNAL"): "0+5x200"}, {30: []}),
    "one burst fails": ({requests("INTERNAL"): "0x9 5000x100"}, dict.fromkeys(range(10, 20), [])),
    "clients send bad images": ({requests("INVALID_ARGUMENT"): "0+900x200"}, {30: []}),
    "9% of live requests are shed": (
        {requests("RESOURCE_EXHAUSTED"): "0x9 100+100x100", requests("OK", "bulk"): "0+9000x200"},
        {14: [], 17: ["SheddingLoad critical"]},
    ),
    "4% of live requests are shed": ({requests("RESOURCE_EXHAUSTED"): "0+40x200"}, {30: []}),
    "a bulk job is held back": (
        {requests("RESOURCE_EXHAUSTED", "bulk"): "0+900x200", **durations(0, 900, "bulk")},
        {30: []},
    ),
    "2% of live requests are slow": (durations(980, 20), {10: [], 12: ["SlowRequests warning"]}),
    "one slow request a minute, of ten": (durations(9, 1), {30: []}),
    "a model file is damaged": (
        {"yolo_model_errors{}": FROM_10},
        {14: [], 15: ["ModelFailedToLoad warning"]},
    ),
    "a model file is copied slowly": ({"yolo_model_errors{}": "0x9 1x3 0x99"}, {13: [], 15: []}),
    "a certificate has 13 days": (expires_in(13), {14: [], 15: [EXPIRING]}),
    "a certificate has a day": (expires_in(1), {15: [EXPIRING, "CertificateExpiring critical"]}),
    "a certificate has expired": (expires_in(-1), {15: [EXPIRING, "CertificateExpiring critical"]}),
    "all cards fail": (BOTH_QUARANTINED, {11: [], 12: [FALLBACK], 15: [FALLBACK, *QUARANTINED]}),
    "all cards fail, and another server's work": (
        BOTH_QUARANTINED | {'yolo_device_state{job="vision",device="x",state="serving"}': ON},
        {12: [FALLBACK]},
    ),
    "the only card serves for a moment, and later for good": (
        NO_CARDS | {on_device("info", "x"): ON, state("x", "serving"): "0x9 1 0x4 1x100"},
        {10: [FALLBACK], 11: [FALLBACK], 20: []},
    ),
    "all cards fail under --cards require": (
        BOTH_QUARANTINED | REPLICA | {state("cpu", "serving"): OFF, "yolo_ready{}": UNTIL_10},
        {15: ["ServerUnready warning", *QUARANTINED]},
    ),
    "every card was missed at boot": (NO_CARDS, {1: [], 2: [FALLBACK], 30: [FALLBACK]}),
    "no cards, and none expected": (NO_CARDS | {EXPECTED: OFF}, {2: [], 30: []}),
    "the CPU takes half beside working cards": (
        {on_device("images_total", "cpu"): "0+900x200"},
        {15: [], 17: ["CpuOverflow warning"]},
    ),
    "one card stays in quarantine": (leaves("x", "quarantined"), {14: [], 15: QUARANTINED[:1]}),
    "a card fails between scrapes, again and again": (
        {on_device("quarantines_total", "x"): "0x9 1+1x100"},
        {14: [], 15: QUARANTINED[:1]},
    ),
    "a card fails a few times and recovers": (
        {on_device("quarantines_total", "x"): "0x9 4x100"},
        dict.fromkeys(range(10, 20), []),
    ),
    "a card leaves the bus": (leaves("x", "absent"), {14: [], 15: ["CardMissing warning x"]}),
    "one card is not back after a restart": (
        dict.fromkeys(healthy_card("x"))
        | dict.fromkeys([on_device("info", "x"), state("x", "serving")], GONE_AT_10),
        {14: [], 15: ["CardMissing warning x"], 120: ["CardMissing warning x"]},
    ),
    "a restart with --cards off": (
        NO_CARDS
        | dict.fromkeys([on_device("info", "x"), state("x", "serving")], GONE_AT_10)
        | {EXPECTED: UNTIL_10},
        {30: []},
    ),
    "a mismatch": ({mismatches("x"): "0x69 1x130"}, {69: [], 70: MISMATCH, 125: MISMATCH, 135: []}),
    "a mismatch before the first scrape": (
        {mismatches("x"): "_x70 1x130"},
        {69: [], 70: MISMATCH, 125: MISMATCH, 135: []},
    ),
    "a mismatch, a restart, and another before the next scrape": (
        {mismatches("x"): "0 1x199", STARTED: "0x99 6000x100"},
        {99: [], 100: MISMATCH, 165: []},
    ),
    "a gap in scrapes after an old mismatch": (
        {mismatches("x"): "0 1x68 stale _x20 1x110"},
        {95: [], 140: []},
    ),
    "both cards are throttled": (
        leaves("x", "throttled") | leaves("y", "throttled"),
        {14: [], 15: [HOT, "CardOverheating warning y"]},
    ),
    "a card goes in and out of throttling": (
        leaves("x", "throttled", "0 1 " * 20, "1 0 " * 20),
        {5: [], 6: [HOT], 7: [HOT]},
    ),
    "a card is throttled once": (
        leaves("x", "throttled", "0x9 1 0x99", "1x9 0 1x99"),
        dict.fromkeys(range(10, 20), []),
    ),
    "a card is at 97 C": (
        {on_device("temperature_celsius", "x"): "95x9 97x100"},
        {10: [], 11: ["CardOverheating critical x"]},
    ),
}


def sample(name, severity, device=""):
    # Every alert about a server keeps its target's labels, by which Alertmanager may route it.
    namespace = "" if name == "ServiceDown" else "shop"
    labels = dict(alertname=f"Yolo{name}", severity=severity, device=device, namespace=namespace)
    text = ",".join(f'{label}="{value}"' for label, value in labels.items() if value)
    return {"labels": f"{{{text}}}", "value": 1}


def promtool(folder, changes, **checks):
    inputs = [
        {"series": name if "job=" in name else name.replace("{", f"{{{TARGET},"), "values": values}
        for name, values in (HEALTHY | changes).items()
        if values
    ]
    test = {"interval": "1m", "input_series": inputs, **checks}
    (folder / "test.yml").write_text(json.dumps({"rule_files": [str(RULES)], "tests": [test]}))
    result = run(program("promtool"), "test", "rules", folder / "test.yml")
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("case", CASES)
def test_these_alerts_fire_and_no_others(case, tmp_path):
    changes, firing = CASES[case]
    checks = [
        {
            "expr": FIRING,
            "eval_time": f"{minute}m",
            "exp_samples": [sample(*alert.split()) for alert in alerts],
        }
        for minute, alerts in firing.items()
    ]
    promtool(tmp_path, changes, promql_expr_test=checks)


def test_an_alert_says_that_its_card_is_simulated(tmp_path):
    labels = {"job": "yolo", "instance": "b:9464", "device": "z", "simulated": "true"}
    selector = ",".join(f'{label}="{value}"' for label, value in labels.items())
    alert = {
        "exp_labels": labels | {"severity": "critical"},
        "exp_annotations": {
            "summary": "Throttling does not cool a card.",
            "description": "Card z (simulated) of b:9464 is at 96.5 C.",
            "runbook": "docs/monitoring.md#yolocardoverheating",
        },
    }
    promtool(
        tmp_path,
        {f"yolo_device_temperature_celsius{{{selector}}}": "96.5x9"},
        alert_rule_test=[
            {"alertname": "YoloCardOverheating", "eval_time": "5m", "exp_alerts": [alert]}
        ],
    )


def test_every_rule_has_a_case_and_a_runbook_entry():
    text = RULES.read_text()
    rules = re.findall(r"- alert: Yolo(\w+).*?severity: (\w+).*?runbook: (\S+)", text, re.S)
    assert len(rules) == text.count("- alert:")
    fired = {
        tuple(alert.split()[:2])
        for _, firing in CASES.values()
        for alerts in firing.values()
        for alert in alerts
    }
    assert {(name, severity) for name, severity, _ in rules} == fired
    entries = re.findall(r"^### (Yolo\w+)$", (ROOT / "docs/monitoring.md").read_text(), re.M)
    assert {(f"Yolo{name}", link) for name, _, link in rules} == {
        (entry, f"docs/monitoring.md#{entry.lower()}") for entry in entries
    }


def test_the_configuration_passes_promtool():
    result = run(program("promtool"), "check", "config", RULES.with_name("prometheus.yml"))
    assert result.returncode == 0 and "1 rule files found" in result.stdout, result.stderr
