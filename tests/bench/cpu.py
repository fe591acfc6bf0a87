"""Measures the CPU engine beside its peers, the server and `build`. Fails on a missed target.

Run it through run.sh, on a machine that is doing nothing else.
"""

import argparse
from pathlib import Path

import build_cost
import chart
import network_speed
import processor
import server_speed
from networks import NETWORKS
from tables import fail_on


def measure_networks(options, results):
    """Adds to `results`, and yields each target that is missed."""
    chosen = [n for n in NETWORKS if not options.network or n.name.lower() in options.network]
    present = [network for network in chosen if network.source.exists()]
    results += network_speed.measure(present, options.rounds)
    if options.chart and results:
        options.chart.write_text(chart.draw(results, processor.NAME))
    for result in results:
        yield from result.miss(result.target.ratio)
    for network in chosen:
        if network not in present:
            yield f"{network.name} was not measured: there is no {network.source}"


def parse(parts):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="turns for each side")
    parser.add_argument("--only", action="append", choices=parts, help="can be repeated")
    parser.add_argument(
        "--network",
        action="append",
        type=str.lower,
        choices=[network.name.lower() for network in NETWORKS],
        help="can be repeated; implies --only networks",
    )
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw the ratios as an SVG")
    options = parser.parse_args()
    if options.network:
        options.only = ["networks", *(options.only or [])]
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    if options.chart and "networks" not in (options.only or parts):
        parser.error("--chart draws the networks' ratios, so it needs --only networks")
    return options


def main():
    results = []
    parts = {
        "networks": lambda: measure_networks(options, results),
        "request": lambda: server_speed.whole_request(options.rounds),
        "overhead": lambda: server_speed.overhead(options.rounds),
        "start": lambda: server_speed.start(options.rounds),
        "memory": server_speed.memory,
        "build": build_cost.measure,
    }
    options = parse(parts)
    processor.keep_to_two_cores()
    misses = [miss for name in parts if name in (options.only or parts) for miss in parts[name]()]
    if not misses and not options.only:
        misses = [miss for result in results for miss in result.miss(result.target.final_ratio)]
    fail_on(misses)


if __name__ == "__main__":
    main()
