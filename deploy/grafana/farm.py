"""The cards and CPUs. No total mixes simulated cards with real ones."""

from grafana_foundation_sdk.builders.dashboard import Dashboard
from page import device_variable, page
from panels import Column, Panel, Steps, figure, graph, table, timeline
from promql import (
    BY_DEVICE,
    CARDS,
    DEVICE,
    DEVICE_LEGEND,
    WORKING,
    mean,
    rate,
    ratio,
    series,
    total,
)

_STATE_COLORS = {
    "serving": "green",
    "throttled": "orange",
    "quarantined": "red",
    "absent": "dark-purple",
    "loading": "blue",
    "self_test": "light-blue",
    "standby": "gray",
}
_HEAT: Steps = [(85, "orange"), (95, "red")]

_IMAGES = rate("yolo_device_images_total", DEVICE)
_GIGA_OPERATIONS = rate("yolo_network_operations_total", DEVICE) + " / 1e9"
# Whatever devices are chosen, this is a share of all.
_CPU_AND_ALL = rate("yolo_device_images_total", 'device="cpu"'), rate("yolo_device_images_total")


def dashboard() -> Dashboard:
    return page(
        "farm",
        "State, use, speed, power and faults of each card and CPU.",
        [device_variable()],
        {
            "Now": [_now()],
            "State": _state(),
            "Work": _work(),
            "Power and heat": [_power()],
            "Fallback and audits": _faults(),
        },
    )


def _by_device(title: str, about: str, unit: str, expr: str, limits: Steps = ()) -> Panel:
    return graph(title, about, unit, {DEVICE_LEGEND: total(expr, BY_DEVICE)}, limits=limits)


def _now() -> list[Panel]:
    def cards(states: str) -> str:
        return total(series("yolo_device_state", DEVICE, CARDS, states), "simulated")

    legend = "cards{{mark}}"
    return [
        figure("Working", "Serving or throttled.", "none", cards(WORKING), legend=legend),
        figure(
            "Out of service",
            "Absent, quarantined, loading or being tested.",
            "none",
            cards(WORKING.replace("=~", "!~")),
            legend=legend,
            color="green",
            steps=[(1, "red")],
        ),
        figure(
            "On the CPU",
            "The share of images that no card took.",
            "percentunit",
            ratio(*_CPU_AND_ALL),
        ),
        figure(
            "GOP/s",
            "Billions of operations a second, on cards and CPUs. A multiply-accumulate is two.",
            "none",
            total(_GIGA_OPERATIONS, "simulated"),
            legend="devices{{mark}}",
        ),
        figure(
            "Power",
            "Of the devices that have a sensor.",
            "watt",
            total(series("yolo_device_power_watts", DEVICE), "simulated"),
            legend="devices{{mark}}",
        ),
        figure(
            "Hottest",
            "A card is throttled above 85 C.",
            "celsius",
            f"max by (simulated) ({series('yolo_device_temperature_celsius', DEVICE)})",
            legend="card{{mark}}",
            color="green",
            steps=_HEAT,
        ),
    ]


def _state() -> list[list[Panel]]:
    numbered = " or ".join(
        f"{number} * " + series("yolo_device_state", DEVICE, f'state="{state}"')
        for number, state in enumerate(_STATE_COLORS, 1)
    )
    labels = f"{BY_DEVICE}, description"
    described = f"* on (job, {BY_DEVICE}) group_left (description) {series('yolo_device_info')}"

    def column(title: str, counter: str, *matchers: str) -> Column:
        return Column(
            title, "short", total(f"{series(counter, DEVICE, *matchers)} {described}", labels)
        )

    return [
        [
            timeline(
                "State",
                "`yolo-client status` gives the reason for each state.",
                DEVICE_LEGEND,
                total(numbered, BY_DEVICE),
                _STATE_COLORS,
            )
        ],
        [
            table(
                "Devices",
                "The counts are since each server started.",
                labels,
                [
                    column("Quarantines", "yolo_device_quarantines_total"),
                    column("Wrong answers", "yolo_device_audits_total", 'result="mismatch"'),
                    column("Images", "yolo_device_images_total"),
                ],
            )
        ],
    ]


def _work() -> list[list[Panel]]:
    return [
        [
            _by_device(
                "Use",
                "The share of a device's cores that had work, in the 2 s before each scrape.",
                "percentunit",
                series("yolo_device_load_ratio", DEVICE),
                [(1, "red")],
            ),
            _by_device("Images", "Answered by each device.", "suffix: images/s", _IMAGES),
        ],
        [
            _by_device(
                "Operations",
                "Idle time counts too. The layers dashboard has the speed while at work.",
                "suffix: GOP/s",
                _GIGA_OPERATIONS,
            ),
            graph(
                "Batch size",
                "The mean. A card's batches grow when requests wait for it.",
                "short",
                {DEVICE_LEGEND: mean("yolo_batch_size", DEVICE, by=BY_DEVICE)},
            ),
        ],
    ]


def _power() -> list[Panel]:
    return [
        _by_device(
            "Power by device",
            "Where there is a sensor. The CPU's covers the whole processor.",
            "watt",
            series("yolo_device_power_watts", DEVICE),
        ),
        graph(
            "Energy per image",
            "Idle power is included, so it falls as the load rises.",
            "joule",
            {
                DEVICE_LEGEND: ratio(
                    rate("yolo_device_energy_joules_total", DEVICE), _IMAGES, BY_DEVICE
                )
            },
        ),
        _by_device(
            "Temperature",
            "Of the FPGA. Throttling begins above 85 C and ends below 80 C.",
            "celsius",
            series("yolo_device_temperature_celsius", DEVICE),
            _HEAT,
        ),
    ]


def _faults() -> list[list[Panel]]:
    def per_minute(counter: str, *matchers: str) -> str:
        return "60 * " + rate(counter, DEVICE, *matchers)

    audits = "yolo_device_audits_total"
    return [
        [
            graph(
                "CPU fallback",
                "The share of images on the CPU, for each server that should have cards.",
                "percentunit",
                {
                    "{{instance}}": ratio(*_CPU_AND_ALL, "instance")
                    + f" and on (instance) {series('yolo_cards_expected')} == 1"
                },
                limits=[(0.25, "orange")],
            ),
            _by_device(
                "Card failures",
                "At work or on being probed. Each begins a quarantine.",
                "suffix: /min",
                per_minute("yolo_device_quarantines_total"),
            ),
            _by_device(
                "Images run again",
                "Those that a card had when it failed.",
                "suffix: /min",
                per_minute("yolo_device_retries_total"),
            ),
        ],
        [
            graph(
                "Answers audited",
                "The share of each card's answers that the CPU computed again.",
                "percentunit",
                {DEVICE_LEGEND: ratio(rate(audits, DEVICE), _IMAGES, BY_DEVICE)},
            ),
            _by_device(
                "Audit mismatches",
                "Since the server started. Each is a wrong answer that a client has received.",
                "none",
                series(audits, DEVICE, 'result="mismatch"'),
            ),
        ],
    ]
