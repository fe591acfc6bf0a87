"""Maps each board's core with Yosys, and prints what it takes. Fails if one does not fit.

Nothing is placed or routed, so this says nothing certain about the clock.
"""

import argparse
import functools
import graphlib
import json
import subprocess
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tables import fail_on, heading, row

BOARDS = Path(__file__).parents[2] / "build/boards"
MOST_LEVELS = 6

# Left free for each head kernel, and of the whole chip for the shell and the interconnect.
HEAD = Counter(LUT=20_000, DSP=16, BRAM=40)
ALVEO_SHELL_SHARE = 0.2
ZYNQ_SHELL = Counter(LUT=8_000, BRAM=4)

LUTS_IN = {"RAM32M": 4, "RAM64M": 4, "RAM32M16": 8, "RAM64M8": 8, "RAM32X1D": 2, "RAM64X1D": 2}
LUTS_IN |= {"RAM32X16DR8": 8, "RAM64X8SW": 8, "RAM128X1D": 4, "SRL16E": 1, "SRLC32E": 1, "INV": 1}
LUTS_IN |= {f"LUT{inputs}": 1 for inputs in range(1, 7)}
WITHIN_A_SLICE = ("CARRY", "MUXF")


def synthesise(board, family, top):
    """The cells of `top`. In the core, the lanes are left out: one is mapped apart."""
    with tempfile.TemporaryDirectory() as folder:
        script = [
            f"read_slang --top {top} -f sources.f"
            + (" --blackboxed-module yolo_lane" if top == "yolo_core" else ""),
            # The front end takes a black box's local constants for parameters.
            "setparam -unset half -unset j -unset pair -unset Offset t:yolo_lane",
            "check -assert",
            "select -assert-none t:$*latch*",
            f"synth_xilinx -family {family} -top {top} -flatten -noiopad -noclkbuf"
            + (" -uram" if family == "xcup" else ""),
            f"write_json {folder}/netlist.json",
        ]
        subprocess.run(
            ["yosys", "-q", "-w", "Resizing cell port", "-p", "; ".join(script)],
            cwd=BOARDS / board,
            check=True,
        )
        return json.loads(Path(folder, "netlist.json").read_text())["modules"][top]


def resources(module):
    used = Counter()
    for kind in (cell["type"] for cell in module["cells"].values()):
        if kind in LUTS_IN:
            used["LUT"] += LUTS_IN[kind]
        elif kind.startswith("RAMB"):
            used["BRAM"] += 1 if kind.startswith("RAMB36") else 0.5
        elif kind.startswith(("DSP48", "URAM", "FD")):
            used[{"D": "DSP", "U": "URAM", "F": "FF"}[kind[0]]] += 1
        elif not kind.startswith((*WITHIN_A_SLICE, "yolo_lane")):
            raise ValueError(f"what does {kind} take?")
    return used


def deepest_paths(module):
    """The LUT levels in front of each register, by its name. Raises on a combinational loop."""
    sources, cost, ends = {}, {}, []
    for cell in module["cells"].values():
        kind, pins = cell["type"], {"input": [], "output": []}
        for pin, bits in cell["connections"].items():
            pins[cell["port_directions"][pin]] += bits
        # A LUT that is a memory is read within the cycle, and written like a register.
        stores = kind.startswith(("RAM", "SRL"))
        if kind in LUTS_IN or kind.startswith(WITHIN_A_SLICE):
            address = [
                bit for pin, bits in cell["connections"].items() if "A" in pin for bit in bits
            ]
            for bit in pins["output"]:
                sources[bit] = [
                    b for b in (address if stores else pins["input"]) if b not in pins["output"]
                ]
                cost[bit] = kind in LUTS_IN
        if stores or not (kind in LUTS_IN or kind.startswith(WITHIN_A_SLICE)):
            ends.append(pins)
    levels = {}
    for bit in graphlib.TopologicalSorter(sources).static_order():
        levels[bit] = cost.get(bit, 0) + max((levels[b] for b in sources.get(bit, [])), default=0)
    names = {
        bit: name
        for name, net in module["netnames"].items()
        if not net["hide_name"]
        for bit in net["bits"]
    }
    deepest = Counter()
    for pins in ends:
        name = next((names[bit] for bit in pins["output"] if bit in names), "a memory")
        deepest[name] = max(deepest[name], *(levels.get(bit, 0) for bit in pins["input"]))
    return deepest


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "boards", nargs="*", default=["zynq7020", "kv260", "zcu104", "u50", "u250", "u55c"]
    )
    facts = {
        name: json.loads((BOARDS / name / "board.json").read_text())
        for name in parser.parse_args().boards
    }

    @functools.cache
    def mapped(identity, family):
        board = next(name for name, about in facts.items() if about["identity"] == identity)
        with ThreadPoolExecutor() as pool:
            modules = list(
                pool.map(lambda top: synthesise(board, family, top), ["yolo_core", "yolo_lane"])
            )
        return *map(resources, modules), deepest_paths(modules[0]) | deepest_paths(modules[1])

    luts = [f"LUT, {part}" for part in ("array", "rest", "reserved", "chip")]
    heading("Board", "Cores", "DSP", "BRAM", "URAM", *luts, "FF", "Deepest path")
    misses = []
    for name, about in facts.items():
        rest, lane, paths = mapped(about["identity"], about["family"])
        cores, chip = about["cores"], about["resources"]
        array = Counter({kind: count * about["lanes"] * cores for kind, count in lane.items()})
        used = array + Counter({kind: count * cores for kind, count in rest.items()})
        shell = (
            {kind: ALVEO_SHELL_SHARE * count for kind, count in chip.items()}
            if cores > 1
            else ZYNQ_SHELL
        )
        reserved = sum([HEAD] * cores * about["has_head"], Counter(shell))
        [(end, levels)] = paths.most_common(1)
        cells = [
            name,
            cores,
            *(f"{used[kind]:,g} of {chip[kind]:,}" for kind in ("DSP", "BRAM", "URAM")),
        ]
        luts = (array["LUT"], used["LUT"] - array["LUT"], reserved["LUT"], chip["LUT"], used["FF"])
        cells += [*(f"{count:,.0f}" for count in luts), f"{levels} levels, to `{end}`"]
        row(*cells)
        misses += [
            f"{name} lacks {kind}" for kind in chip if used[kind] + reserved[kind] > chip[kind]
        ]
        misses += [
            f"{name} has {n} levels before {end}" for end, n in paths.items() if n > MOST_LEVELS
        ]
        if 2 * array["DSP"] != cores * about["macs_per_cycle"]:
            misses.append(f"{name} does not get two products from each DSP of the array")
    fail_on(misses)


if __name__ == "__main__":
    main()
