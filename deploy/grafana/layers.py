"""Where a network's time goes. Devices of one name on several servers are averaged."""

from dataclasses import dataclass

from grafana_foundation_sdk.builders.dashboard import Dashboard
from page import device_variable, label_variable, page
from panels import Column, Panel, graph, table
from promql import DEVICE, MODEL, RECENT, WHOLE_RANGE, rate, ratio, series, total

_NETWORK = "model, device, simulated"
_LAYER = "model, layer, kind, device, simulated"
_ON_DEVICE = "on {{device}}{{mark}}"
_TOP = 10
_EFFICIENCY = (
    "Operations done, of those that a card's core could do in int8. A CPU has no fixed peak."
)


@dataclass(frozen=True)
class _Figures:
    """Queries about each `part`, a network or a layer, that keep the labels in `by`."""

    part: str
    by: str
    window: str = RECENT

    def latency(self) -> str:
        return self._over(self._rate("yolo_batch_size_sum"))

    def share(self) -> str:
        return self._over(self._rate("yolo_network_seconds_total"))

    def gops(self) -> str:
        return ratio(self._giga_operations(), self._seconds(), self.by)

    def efficiency(self) -> str:
        # A server that has stopped within the window has counters there, and so needs a peak.
        peak = f"last_over_time({series('yolo_device_core_peak_gops')}{self.window})"
        possible = f"{self._seconds()} * on (job, instance, device, simulated) group_left () {peak}"
        return ratio(self._giga_operations(), possible, self.by)

    def _over(self, whole: str) -> str:
        seconds = total(self._seconds(), self.by)
        return f"{seconds} / on ({_NETWORK}) group_left () ({total(whole, _NETWORK)} > 0)"

    def _seconds(self) -> str:
        return self._rate(f"yolo_{self.part}_seconds_total")

    def _giga_operations(self) -> str:
        return self._rate(f"yolo_{self.part}_operations_total") + " / 1e9"

    def _rate(self, counter: str) -> str:
        return rate(counter, MODEL, DEVICE, window=self.window)


def dashboard() -> Dashboard:
    return page(
        "layers",
        "Latency and efficiency of each network and layer, on each device.",
        [label_variable("model", "yolo_model_info"), device_variable()],
        {"Networks": [_networks()], "Layers": _layers(), "Kinds of layer": [_kinds()]},
    )


def _networks() -> list[Panel]:
    figures, legend = _Figures("network", _NETWORK), "{{model}} " + _ON_DEVICE
    return [
        graph(
            "Network time",
            "The mean for one image, without the queue, decoding and the head.",
            "s",
            {legend: figures.latency()},
        ),
        graph(
            "Speed within an image",
            "A card gives each image one core. The CPU splits a lone image over all its threads.",
            "suffix: GOP/s",
            {legend: figures.gops()},
        ),
        graph("Network efficiency", _EFFICIENCY, "percentunit", {legend: figures.efficiency()}),
    ]


def _layers() -> list[list[Panel]]:
    recent, overall = _Figures("layer", _LAYER), _Figures("layer", _LAYER, WHOLE_RANGE)
    # Ranked once for the whole time range. Ranked at each step, the lines would come and go.
    slowest = f"topk({_TOP}, {overall.latency()})"
    legend = "{{model}} {{layer}} " + _ON_DEVICE
    return [
        [
            table(
                "Every layer",
                "Means over the time range. Only convolutions count operations. " + _EFFICIENCY,
                _LAYER,
                [
                    Column("Latency", "s", overall.latency()),
                    Column("Of the network", "percentunit", overall.share()),
                    Column("GOP/s", "none", overall.gops()),
                    Column("Efficiency", "percentunit", overall.efficiency()),
                ],
            ).height(14)
        ],
        [
            graph(
                "Slowest layers",
                f"Mean time for one image, of the {_TOP} that were slowest over the time range.",
                "s",
                {legend: f"{recent.latency()} and {slowest}"},
            ),
            graph(
                "Least efficient layers",
                f"The {_TOP} lowest over the time range. " + _EFFICIENCY,
                "percentunit",
                {legend: f"{recent.efficiency()} and bottomk({_TOP}, {overall.efficiency()})"},
            ),
        ],
    ]


def _kinds() -> list[Panel]:
    figures = _Figures("layer", f"{_NETWORK}, kind")
    legend = "{{model}} {{kind}} " + _ON_DEVICE
    return [
        graph(
            "Time by kind",
            "Each kind's share of the network's time.",
            "percentunit",
            {legend: figures.share()},
        ),
        graph("Efficiency by kind", _EFFICIENCY, "percentunit", {legend: figures.efficiency()}),
    ]
