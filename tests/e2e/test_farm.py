"""Cards beneath the real XRT libraries give the CPU's bytes."""

import collections
import math
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from certificates import issue, mutual_flags
from farming import (
    VIRTUAL_CARDS,
    Board,
    Cards,
    Farm,
    Traffic,
    answer,
    await_state,
    card,
    cpu_answers,
    device,
    free_port,
    state,
)
from model_tool import DIGITS_CFG, build, report
from serving import (
    BIN_DIR,
    DIGITS_MODEL,
    DIGITS_SAMPLE,
    ROOT,
    Server,
    messages,
    run,
    server_command,
    wait_for,
)

REQUIRE = ("--cards", "require")
GOLDEN = ROOT / "tests/model/golden"
JPEG = DIGITS_SAMPLE.read_bytes()


def same_on_cards(server, requests, expected, call="detect"):
    """Sends all at once, and returns how many each card answered."""
    with ThreadPoolExecutor(32) as pool:
        replies = list(pool.map(lambda request: getattr(server, call)(**request), requests))
    assert [answer(reply) for reply in replies] == expected
    assert all(reply.simulated and reply.device != "cpu" for reply in replies)
    return collections.Counter(reply.device for reply in replies)


def test_two_verilated_cards_at_once_give_the_cpus_bytes(digit_work):
    requests, expected = (part[:5] for part in digit_work)
    with Farm(2, "kv260", *REQUIRE, cards=["--fidelity", "rtl"]) as farm:
        assert set(same_on_cards(farm, requests, expected)) == {card(0), card(1)}
        counted = farm.metric("yolo_network_seconds_total", simulated="true") / len(requests)
        by_layer = farm.metric("yolo_layer_seconds_total", simulated="true") / len(requests)
    alone = report("simulate", DIGITS_MODEL, DIGITS_SAMPLE, "--board", "kv260")["ms"] / 1000
    assert 0.7 * alone < by_layer < counted < 1.01 * alone


def test_unlike_cards_give_the_cpus_bytes_in_batches_of_mixed_options(digit_work):
    with Farm(3, "zynq7020,zcu104,u250", *REQUIRE, "--card-timeout", "120000") as farm:
        with Traffic(farm, *digit_work, threads=48) as traffic:

            def batches_form():
                farm.cards.set(fault="hang")
                time.sleep(1)
                farm.cards.set(fault="none")
                # In this order, what ends between the two cannot make it true.
                return farm.metric("yolo_batch_size_sum") > farm.metric("yolo_batch_size_count")

            wait_for(batches_form)
            traffic.await_answers_from(*farm.cards.names)
        assert not traffic.wrong and set(traffic.served) == set(farm.cards.names)
        assert "1 core at 130 MHz, head on the host" in device(farm, card(0)).description
        assert "8 cores at 250 MHz, head on the card" in device(farm, card(2)).description


@pytest.mark.parametrize("board", ["zynq7020", "u50"])
def test_every_head_and_precision_gives_the_cpus_bytes(board):
    with Farm(1, board, *REQUIRE, models=GOLDEN) as farm, Server(GOLDEN, "--cards", "off") as cpu:
        models = cpu.status().models
        assert len(models) == 8 and not device(farm, card(0)).unfit_models
        for model in models:
            call = "classify" if "classifier" in model.name else "detect"
            requests = [
                {"encoded": JPEG, "model": model.name, "threshold": i / 40} for i in range(12)
            ]
            expected = [answer(getattr(cpu, call)(**request)) for request in requests]
            assert same_on_cards(farm, requests, expected, call) == {card(0): 12}


@pytest.mark.parametrize(
    ("source", "images", "call"),
    [
        ("darknet/yolo-fastest-1.1.cfg", 200, "detect"),
        ("onnx/copyleft/yolo11n_320_dynamic_int8.onnx", 4, "detect"),
        ("onnx/lenet5.onnx", 40, "classify"),
    ],
)
def test_trained_models_give_the_cpus_bytes_on_real_images(
    data_dir, tmp_path, source, images, call
):
    photos = sorted((data_dir / "coco/val2017").iterdir())[:images]
    model = build(
        data_dir / "models" / source,
        tmp_path / "m.yolo",
        "--precision",
        "int8",
        calibration=photos[0],
    )
    requests = [{"encoded": photo.read_bytes(), "threshold": 0.005} for photo in photos]
    expected = cpu_answers(model, requests, call)
    with Farm(2, "kv260", *REQUIRE, models=model) as farm:
        assert set(same_on_cards(farm, requests, expected, call)) == {card(0), card(1)}


def test_a_card_with_little_memory_holds_what_fits_and_the_cpu_runs_the_rest(tmp_path, digit_work):
    (tmp_path / "digits.yolo").symlink_to(DIGITS_MODEL)
    build(DIGITS_CFG, tmp_path / "second.yolo", "--precision", "int8", calibration=DIGITS_SAMPLE)
    large = tmp_path / "large.cfg"
    large.write_text(DIGITS_CFG.read_text().replace("=192", "=608"))
    build(
        large,
        tmp_path / "large.yolo",
        "--weights",
        DIGITS_CFG.with_suffix(".weights"),
        "--precision",
        "int8",
        calibration=DIGITS_SAMPLE,
    )
    # Room for the two small models, unless the first takes more than it needs.
    with Farm(1, "zynq7020", models=tmp_path, cards=["--memory", "1300KiB"]) as farm:
        [unfit] = device(farm, card(0)).unfit_models
        assert '"large"' in unfit and "memory is full" in unfit
        assert farm.detect(encoded=JPEG, model="large").device == "cpu"
        assert farm.detect(encoded=JPEG, model="second").device == card(0)
        requests = [{**request, "model": "digits"} for request in digit_work[0][:3]]
        assert same_on_cards(farm, requests, digit_work[1][:3]) == {card(0): 3}


def test_sensors_give_series_only_while_they_are_there():
    with Farm(2, "u50,kv260") as farm:
        sensed = ("power_watts", "temperature_celsius", "energy_joules_total")
        assert [farm.metric(f"yolo_device_{name}", simulated="true") for name in sensed] == [
            None
        ] * 3
        farm.cards.set(0, watts=31.5, celsius=61)
        farm.cards.set(1, watts=4.25, celsius=48.5)
        wait_for(lambda: farm.metric("yolo_device_temperature_celsius") == 61 + 48.5)
        assert [farm.metric("yolo_device_power_watts", device=card(i)) for i in (0, 1)] == [
            31.5,
            4.25,
        ]
        wait_for(lambda: farm.metric("yolo_device_energy_joules_total", device=card(0)) > 10)
        assert (
            "31.5 W, 61 C"
            in run(BIN_DIR / "yolo-client", "status", "--server", farm.address).stdout
        )

        farm.cards.set(watts=math.nan)
        wait_for(lambda: farm.metric("yolo_device_power_watts", simulated="true") is None)


def test_a_hot_card_gets_less_work_until_it_has_cooled_well(digit_work):
    with Farm(2, "u50", *REQUIRE) as farm:
        farm.cards.set(0, celsius=101)
        await_state(farm, card(0), "throttled")
        with Traffic(farm, *digit_work) as traffic:
            wait_for(lambda: traffic.served[card(1)] > 60)
        assert traffic.served[card(0)] < traffic.served[card(1)] / 2
        farm.cards.set(0, celsius=82)
        wait_for(lambda: "50%" in device(farm, card(0)).reason)
        assert state(farm, card(0)) == "throttled"
        farm.cards.set(0, celsius=79)
        await_state(farm, card(0), "serving")


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("no-driver", "no driver"),
        ("wrong-shell", "the card has virtual_kv260"),
        ("hang", "a core does not answer"),
        ("in-use", "xclbin in use"),
        ("flip-bits", "self-test"),
    ],
)
def test_status_says_why_a_card_is_unused_and_it_joins_once_that_is_mended(fault, reason):
    with Farm(1, first=f"--fault {fault}") as farm:
        assert reason in run(BIN_DIR / "yolo-client", "status", "--server", farm.address).stdout
        assert farm.healthy() and farm.detect(encoded=JPEG).device == "cpu"
        farm.cards.set(fault="none")
        await_state(farm, card(0), "serving")
        assert farm.detect(encoded=JPEG).device == card(0)


def test_requiring_cards_is_unready_until_a_late_one_joins():
    with Farm(1, "kv260", *REQUIRE, first="--fault vanish") as farm:
        assert not farm.healthy() and [it.name for it in farm.status().devices] == ["cpu"]
        with pytest.raises(Exception, match="UNAVAILABLE(?s:.*)--cards require"):
            farm.detect(encoded=JPEG)
        farm.cards.set(fault="none")
        wait_for(farm.healthy)
        assert farm.detect(encoded=JPEG).device == card(0)
        farm.cards.set(fault="vanish")
        with pytest.raises(Exception, match="DEADLINE|UNAVAILABLE"):
            farm.stub.Detect(messages.DetectRequest(encoded=JPEG), timeout=0.3)
        wait_for(lambda: not farm.healthy())


def test_cards_off_starts_no_worker():
    with Farm(2, "kv260", "--cards", "off") as farm:
        assert farm.detect(encoded=JPEG).device == "cpu"
        assert len(farm.status().devices) == 1 and not farm.workers()


def test_a_damaged_xclbin_is_named(tmp_path):
    (tmp_path / "half.xclbin").write_bytes(b"xclbin2\0" + b"\xff" * 1000)
    with Farm(1, "kv260", "--xclbin", tmp_path) as farm:
        assert "half.xclbin is not an xclbin, or is incomplete" in device(farm, card(0)).reason


def test_a_second_server_finds_the_card_in_use_and_the_first_keeps_it():
    with Farm(1) as first:
        names = {
            "YOLO_VIRTUAL_CARDS": first.cards.folder,
            "YOLO_XCLBIN": first.cards.folder / "xclbin",
            "LD_PRELOAD": BIN_DIR / "libyolo-virtual-driver.so",
        }
        with Server(
            DIGITS_MODEL, within=["env", *(f"{k}={v}" for k, v in names.items())]
        ) as second:
            assert "in use" in device(second, card(0)).reason
            assert [it.detect(encoded=JPEG).device for it in (first, second)] == [card(0), "cpu"]


def test_the_server_links_no_xrt():
    assert "libxrt" not in run("ldd", BIN_DIR / "yolo-server").stdout
    assert "libxrt_coreutil" in run("ldd", BIN_DIR / "yolo-card").stdout


def test_virtual_cards_pass_on_the_exit_status_and_leave_nothing():
    cards = Cards(2, "u55c")
    assert run(*cards.command, "sh", "-c", "exit 7").returncode == 7
    wait_for(lambda: not cards.folder.exists())
    assert run(VIRTUAL_CARDS, "--board", "u280", "--", "true").returncode == 2
    assert "cannot set card 0" in run(VIRTUAL_CARDS, "set", "--folder", cards.folder).stderr


def test_a_board_joins_late_over_mutual_tls_and_serves_one_server(tmp_path, digit_work):
    issue(tmp_path, "ca")
    issue(tmp_path, "other")
    port = free_port()
    name = f"127.0.0.1:{port}"
    remote = (DIGITS_MODEL, "--remote-card", name, *REQUIRE)
    trusted = mutual_flags("--card-tls-", tmp_path, "server")
    with Server(*remote, *trusted) as server:
        assert state(server, name) == "absent"
        with Board("zynq7020", *mutual_flags("--tls-", tmp_path, "board"), port=port) as board:
            board.cards.set(watts=2.5)
            await_state(server, name, "serving")
            assert same_on_cards(server, *digit_work) == {name: len(digit_work[0])}
            wait_for(lambda: device(server, name).power_watts == 2.5)
            for flags, reason in [
                (trusted, "another server"),
                (mutual_flags("--card-tls-", tmp_path, "stranger", "other"), "cannot reach"),
                ((), "cannot reach"),
            ]:
                with Server(*remote, *flags) as second:
                    assert reason in device(second, name).reason
            assert server.detect(encoded=JPEG).device == name


def test_neither_side_goes_beyond_loopback_without_tls(tmp_path):
    listening = run(
        BIN_DIR / "yolo-card", "--xclbin", tmp_path, "--listen", f"0.0.0.0:{free_port()}"
    )
    assert listening.returncode == 1 and "without mutual TLS" in listening.stderr
    # This address means this machine too, but is not of the loopback interface.
    dialling = run(*server_command(DIGITS_MODEL, "--remote-card", f"0.0.0.0:{free_port()}"))
    assert dialling.returncode == 1 and "needs mutual TLS" in dialling.stderr
