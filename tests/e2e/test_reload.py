"""The folder of models changes while the server works."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from farming import Farm, answer, card, cpu_answers, device
from model_tool import DIGITS_CFG, build
from serving import DIGITS_MODEL, DIGITS_SAMPLE, Server, client_command, run, wait_for

JPEG = DIGITS_SAMPLE.read_bytes()


@pytest.fixture(scope="module")
def versions(tmp_path_factory):
    """The bytes of two versions of a model."""
    folder = tmp_path_factory.mktemp("versions")
    other = build(DIGITS_CFG, folder / "m.yolo", "--precision", "int12", calibration=DIGITS_SAMPLE)
    return DIGITS_MODEL.read_bytes(), other.read_bytes()


@pytest.fixture
def model(tmp_path):
    (tmp_path / "models").mkdir()
    return shutil.copy(DIGITS_MODEL, tmp_path / "models/m.yolo")


def precisions(server):
    return {it.name: it.precision for it in server.status().models}


def test_each_version_is_on_every_card_before_it_takes_traffic(model, versions):
    expected = []
    for content in versions:
        model.write_bytes(content)
        expected += cpu_answers(model, [{"encoded": JPEG}])
    stop = False

    def send():
        replies = []
        while not stop:
            replies.append(farm.detect(encoded=JPEG))
        return replies

    with (
        Farm(2, "kv260", "--max-queue-delay", "60000", models=model.parent) as farm,
        ThreadPoolExecutor() as pool,
    ):
        senders = [pool.submit(send) for _ in range(6)]
        try:
            for swap in range(6):
                model.write_bytes(versions[swap % 2])
                wait_for(lambda swap=swap: answer(farm.detect(encoded=JPEG)) == expected[swap % 2])
        finally:
            stop = True
        replies = [reply for sender in senders for reply in sender.result()]
        assert farm.metric("yolo_device_quarantines_total") == 0
    assert {answer(reply) for reply in replies} == set(expected)
    assert {reply.device for reply in replies} == {card(0), card(1)}


def test_old_versions_give_their_room_on_a_card_back(model, versions):
    with Farm(1, "kv260", models=model.parent, cards=["--memory", "5MiB"]) as farm:
        for swap in range(1, 9):
            model.write_bytes(versions[swap % 2])
            wait_for(lambda swap=swap: precisions(farm)["m"] == ["int8", "int12"][swap % 2])
            wait_for(lambda: farm.detect(encoded=JPEG).device == card(0), lambda: farm.log)
        assert not device(farm, card(0)).unfit_models


def test_a_broken_or_half_copied_file_leaves_the_old_version_serving(model, versions):
    with Server(model.parent) as server:
        before = answer(server.detect(encoded=JPEG))
        new = versions[1]
        for content, cause in [
            (new[: len(new) // 2], "its header says"),
            (b"", "not a .yolo"),
            (new[:-1] + b"?", "checksum"),
        ]:
            model.unlink()
            model.write_bytes(content)
            wait_for(lambda cause=cause: cause in "".join(server.status().model_errors))
            assert answer(server.detect(encoded=JPEG)) == before
        assert server.metric("yolo_model_errors") == 1
        assert "not loaded: " in run(*client_command(server, "status")).stdout

        model.parent.rename(away := model.parent.with_name("away"))
        wait_for(lambda: "No such file" in "".join(server.status().model_errors))
        assert answer(server.detect(encoded=JPEG)) == before
        (away / model.name).write_bytes(new)
        away.rename(model.parent)
        wait_for(lambda: precisions(server) == {"m": "int12"} and not server.status().model_errors)


def test_models_come_and_go_and_leave_no_series(model, versions):
    with Server(model.parent) as server:
        (new := model.with_name("新.yolo")).write_bytes(versions[1])
        wait_for(lambda: precisions(server) == {"m": "int8", "新": "int12"})
        assert server.detect(encoded=JPEG, model="新").detections and "新" in server.metrics()
        new.unlink()
        model.unlink()
        wait_for(lambda: not server.healthy() and not precisions(server))
        with pytest.raises(grpc.RpcError, match="NOT_FOUND"):
            server.detect(encoded=JPEG, model="新")
        assert "新" not in server.metrics()
        model.write_bytes(versions[0])
        wait_for(server.healthy)


def test_a_link_that_is_turned_is_followed(tmp_path, versions):
    for name, content in zip("ab", versions, strict=True):
        (tmp_path / name).write_bytes(content)
    (tmp_path / "m.yolo").symlink_to("a")
    with Server(tmp_path / "m.yolo") as server:
        (tmp_path / "next").symlink_to("b")
        (tmp_path / "next").replace(tmp_path / "m.yolo")
        wait_for(lambda: precisions(server) == {"m": "int12"})
