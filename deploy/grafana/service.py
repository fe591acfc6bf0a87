"""The service as its clients see it."""

from grafana_foundation_sdk.builders.dashboard import Dashboard
from grafana_foundation_sdk.models.dashboard import VariableOption
from page import label_variable, page
from panels import Column, Panel, figure, graph, table, timeline
from promql import MODEL, mean, quantile, rate, ratio, series, total

_PRIORITY = 'priority=~"$priority"'
_DURATION = "yolo_request_duration_seconds"
_STAGES = "yolo_stage_duration_seconds"


def dashboard() -> Dashboard:
    priority = label_variable("priority", "yolo_queue_requests")
    return page(
        "service",
        "Traffic, errors, latency, queues and dropped frames of yolo-server.",
        [
            label_variable("model", "yolo_model_info"),
            priority.current(VariableOption(text="live", value="live")).description(
                "For the latency graphs. Bulk requests wait long by design."
            ),
        ],
        {
            "Now": [_now()],
            "Traffic and errors": [_traffic()],
            "Latency": _latency(),
            "Queues and streams": _queues(),
            "Servers": _servers(),
        },
    )


def _requests(*matchers: str) -> str:
    return rate("yolo_requests_total", MODEL, *matchers)


def _now() -> list[Panel]:
    live = 'priority="live"'
    return [
        figure(
            "Servers ready",
            "Servers with a model and a device that works.",
            "none",
            total(series("yolo_ready")),
            color="red",
            steps=[(1, "green")],
        ),
        figure("Images/s", "Answered without an error.", "short", total(_requests('code="OK"'))),
        figure(
            "Failed",
            "Requests that ended with INTERNAL, UNAVAILABLE or DEADLINE_EXCEEDED.",
            "percentunit",
            ratio(_requests('code=~"INTERNAL|UNAVAILABLE|DEADLINE_EXCEEDED"'), _requests()),
            color="green",
            steps=[(0.01, "red")],
        ),
        figure(
            "Live requests shed",
            "Refused with RESOURCE_EXHAUSTED: the queue was full, or too long for the deadline.",
            "percentunit",
            ratio(_requests(live, 'code="RESOURCE_EXHAUSTED"'), _requests(live)),
            color="green",
            steps=[(0.05, "red")],
        ),
        figure(
            "Live p99",
            "Time in the server, of successful live requests.",
            "s",
            quantile(0.99, _DURATION, MODEL, live),
            color="green",
            steps=[(1, "red")],
        ),
        figure(
            "Simulated cards",
            "If there are any, the speeds on this page are not those of real hardware.",
            "none",
            total(series("yolo_device_info", 'simulated="true"')),
            steps=[(1, "purple")],
        ).no_value("0"),
    ]


def _traffic() -> list[Panel]:
    return [
        graph(
            "Images by model",
            "Answered without an error, through any call.",
            "reqps",
            {"{{model}} {{priority}}": total(_requests('code="OK"'), "model, priority")},
            stacked=True,
        ),
        graph(
            "Requests by server",
            "Uneven lines mean that clients keep to one replica.",
            "reqps",
            {"{{instance}}": total(_requests(), "instance")},
        ),
        graph(
            "Errors by status",
            "Clients' mistakes too. Calls that named no known model show only under Model: All.",
            "reqps",
            {"{{code}} {{priority}}": total(_requests('code!="OK"'), "code, priority") + " > 0"},
            stacked=True,
        ).no_value("No errors"),
    ]


def _latency() -> list[list[Panel]]:
    def p99(title: str, histogram: str, label: str) -> Panel:
        expr = quantile(0.99, histogram, MODEL, _PRIORITY, by=label)
        about = f"The 99th percentile for each {label}, of successful requests."
        return graph(title, about, "s", {"{{" + label + "}}": expr})

    return [
        [
            graph(
                "Time in the server",
                "Of successful requests, without the way to and from the client.",
                "s",
                {f"p{n}": quantile(n / 100, _DURATION, MODEL, _PRIORITY) for n in (50, 90, 99)},
            ),
            graph(
                "Mean by stage",
                "The stages add up to the mean time in the server. Queue includes transfers.",
                "s",
                {"{{stage}}": mean(_STAGES, MODEL, _PRIORITY, by="stage")},
                stacked=True,
            ),
        ],
        [
            p99("p99 by stage", _STAGES, "stage"),
            p99("p99 by model", _DURATION, "model"),
            p99("p99 by server", _DURATION, "instance"),
        ],
    ]


def _queues() -> list[list[Panel]]:
    def fullness(of: str) -> str:
        return ratio(series(f"yolo_queue_{of}"), series(f"yolo_queue_limit_{of}"), "instance")

    each = "{{instance}} {{priority}}"
    return [
        [
            graph(
                "Queued work",
                "How long each server expects to need for the requests that it has accepted.",
                "s",
                {each: series("yolo_queue_work_seconds")},
            ),
            graph(
                "Queued requests",
                "Accepted and not yet answered.",
                "short",
                {each: series("yolo_queue_requests")},
            ),
            graph(
                "Queue fullness",
                "Of --max-queue-requests and --max-queue-bytes. Bulk requests may fill half.",
                "percentunit",
                {f"{{{{instance}}}} {of}": fullness(of) for of in ("requests", "bytes")},
                limits=[(1, "red")],
            ),
        ],
        [
            graph(
                "Camera streams",
                "Open DetectStream calls.",
                "short",
                {"{{instance}}": series("yolo_streams")},
                stacked=True,
            ),
            graph(
                "Dropped frames",
                "Frames that gave way to a newer one from the same camera.",
                "suffix: frames/s",
                {"{{model}}": total(rate("yolo_stream_dropped_frames_total", MODEL), "model")},
            ),
        ],
    ]


def _servers() -> list[list[Panel]]:
    version = f"* on (job, instance) group_left (version) {series('yolo_build_info')}"

    def column(title: str, unit: str, expr: str) -> Column:
        return Column(title, unit, f"max by (instance, version) (({expr}) {version})")

    model = "model, task, precision, digest"
    expiry = series("yolo_certificate_expiry_timestamp_seconds")
    alerts = (
        'ALERTS{alertname=~"Yolo.*", alertstate="firing", job=~"$job|", instance=~"$instance|"}'
    )
    return [
        [
            table(
                "Servers",
                "Those that answer scrapes. Only a server with TLS has a certificate.",
                "instance, version",
                [
                    column("Uptime", "s", f"time() - {series('yolo_start_timestamp_seconds')}"),
                    column("Ready", "bool_yes_no", series("yolo_ready")),
                    column("Bad model files", "none", series("yolo_model_errors")),
                    column("Certificate left", "s", f"{expiry} - time()"),
                ],
            ),
            table(
                "Models",
                "Two rows with one name mean that servers have different versions of it.",
                model,
                [Column("Servers", "none", total(series("yolo_model_info", MODEL), model))],
            ),
        ],
        [
            timeline(
                "Alerts",
                "docs/monitoring.md says what to do about each.",
                "{{alertname}} {{instance}} {{device}}{{mark}}",
                f"group by (alertname, instance, device, simulated) ({alerts})",
                {"firing": "red"},
            ).no_value("No alerts")
        ],
    ]
