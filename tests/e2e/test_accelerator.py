"""`yolo-model simulate`, `inspect --board`, and the files that are generated for Vitis."""

import json
import re
from xml.etree import ElementTree

import pytest
from model_tool import DARKNET_DIR, build, report, yolo_model
from serving import BIN_DIR, DIGITS_MODEL, DIGITS_SAMPLE, ROOT

BOARDS = ["zynq7020", "kv260", "zcu104", "u50", "u250", "u55c"]


@pytest.mark.parametrize("board", BOARDS[:4])
def test_the_rtl_finds_what_the_server_finds(server, board):
    run = report("simulate", DIGITS_MODEL, DIGITS_SAMPLE, "--board", board)
    served = server.detect(encoded=DIGITS_SAMPLE.read_bytes(), threshold=0.25).detections
    assert run["bit_exact"] and run["basis"] == "simulated" and len(served) == 6
    assert [(it["label"], it["score"], it["box"]["x"]) for it in run["detections"]] == [
        (it.label, it.score, it.box.x) for it in served
    ]
    about = report("inspect", DIGITS_MODEL, "--board", board)
    assert run["mac_efficiency"] == about["macs"] / (run["cycles"] * run["macs_per_cycle"])
    assert about["estimate"]["cycles"] == run["estimated_cycles"]


@pytest.mark.parametrize(
    "model", sorted((ROOT / "tests/model/golden").glob("*.yolo")), ids=lambda path: path.stem
)
@pytest.mark.parametrize("flags", [[], ["--interpret"]], ids=["rtl", "interpreter"])
def test_every_kind_of_head_runs_in_a_batch(model, flags):
    run = report("simulate", model, DIGITS_SAMPLE, "--board", "zynq7020", "--batch", 2, *flags)
    assert run["bit_exact"] and all(layer["bit_exact"] for layer in run["layers"])


def test_the_tables_say_how_their_figures_came_about():
    words = ["simulate", DIGITS_MODEL, DIGITS_SAMPLE, "--board", "zynq7020"]
    assert re.search(
        r"\(simulated\).*\n.*assumed 130 MHz\nBit-exact: yes", yolo_model(*words).stdout
    )
    assert "(estimated)" in yolo_model(*words, "--interpret").stdout
    assert "(estimated)" in yolo_model("inspect", DIGITS_MODEL, "--board", "u250").stdout


def test_an_unknown_board_is_wrong_usage():
    done = yolo_model("inspect", DIGITS_MODEL, "--board", "kv26")
    assert done.returncode == 2 and all(board in done.stderr for board in BOARDS)


def test_the_rtl_finds_the_dog(tmp_path, data_dir):
    folder = data_dir / "models/darknet"
    flags = ["--labels", folder / "coco.names"]
    photos = data_dir / "coco/calibration"
    model = build(
        folder / "yolo-fastest-1.1-xl.cfg", tmp_path / "m.yolo", *flags, calibration=photos
    )
    run = report("simulate", model, DARKNET_DIR / "data/dog.jpg", "--board", "kv260")
    assert run["bit_exact"]
    assert {"dog", "bicycle", "car"} <= {it["label"] for it in run["detections"]}


@pytest.mark.parametrize("board", BOARDS)
def test_the_kernels_metadata_fits_its_pins_and_the_link(board):
    folder = BIN_DIR.parent / "boards" / board
    facts = json.loads((folder / "board.json").read_text())
    pins = {
        name: int(top or 0) + 1
        for top, name in re.findall(
            r"put wire (?:\[(\d+):0\] )?(\w+)", (folder / "yolo_core.sv").read_text()
        )
    }
    kernel = ElementTree.parse(folder / "kernel.xml").find("kernel")
    ports = {port.get("name"): port for port in kernel.iter("port")}
    assert {name for name in pins if not name.startswith(tuple(ports))} == {
        "ap_clk",
        "ap_rst_n",
        "interrupt",
    }
    for name, port in ports.items():
        assert pins[f"{name}_rdata"] == pins[f"{name}_wdata"] == int(port.get("dataWidth"))
    assert {argument.get("port") for argument in kernel.iter("arg")} == set(ports)

    link = (folder / "link.cfg").read_text()
    masters = [name for name, port in ports.items() if port.get("mode") == "master"]
    units = range(1, facts["cores"] + 1)
    assert re.findall(r"sp=yolo_core_([\w.]+):", link) == [
        f"{n}.{port}" for n in units for port in masters
    ]
    heads = re.findall(r"sp=yolo_head_(\d+)\.m_axi_gmem:(\S+)", link)
    assert heads == re.findall(r"_(\d+)\.m_axi_tensors:(\S+)", link) * facts["has_head"]
