"""Writes the dashboards' JSON, by default into the folder `dashboards` beside this file."""

import argparse
from pathlib import Path

import farm
import layers
import service
from grafana_foundation_sdk.cog.encoder import JSONEncoder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder", nargs="?", type=Path, default=Path(__file__).with_name("dashboards")
    )
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for module in (service, farm, layers):
        text = JSONEncoder(sort_keys=True, indent=2).encode(module.dashboard().build())
        (folder / f"{module.__name__}.json").write_text(text + "\n")


if __name__ == "__main__":
    main()
