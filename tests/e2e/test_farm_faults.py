"""Under load on four cards, a fault strikes work in flight. Nothing is lost, and the farm heals."""

import os
import signal
import time

import pytest
from farming import (
    Board,
    Cable,
    Farm,
    Traffic,
    answer,
    await_state,
    card,
    cpu_answers,
    device,
    state,
)
from serving import DIGITS_MODEL, messages, wait_for

# The CPU is then only for when the cards are gone.
PATIENT = ("--max-queue-delay", "60000")
OUT = ("quarantined", "absent")


def retries(server, name):
    return server.metric("yolo_device_retries_total", device=name)


def kill_in_flight(farm, fault, number):
    """Holds card 0's work up, so that there is some when its worker gets the signal."""
    farm.cards.set(0, fault="hang")

    def held_up():
        before = device(farm, card(0))
        time.sleep(0.3)
        return before.busy_lanes and device(farm, card(0)).images == before.images

    wait_for(held_up)
    os.kill(farm.workers()[card(0)], number)
    farm.cards.set(0, fault=fault)


@pytest.mark.parametrize(
    ("fault", "kill", "reason"),
    [
        ("hang", None, "it hung"),
        ("stuck-abort", None, "needs `xbutil reset`"),
        ("dma-error", None, "Input/output error"),
        ("command-error", None, "ended a command with an error"),
        ("sigbus", None, "SIGBUS"),
        ("vanish", None, "no longer on the PCI bus"),
        ("none", signal.SIGKILL, "SIGKILL"),
        ("none", signal.SIGSTOP, "it hung"),
        # These two can only meet a worker that starts.
        ("full-bank", signal.SIGKILL, "memory is full"),
        ("wrong-shell", signal.SIGKILL, "wrong shell"),
    ],
)
def test_one_card_fails(digit_work, fault, kill, reason):
    watchdog = ["--card-timeout", "120000"] * (kill == signal.SIGKILL)
    with (
        Farm(4, "kv260", *PATIENT, *watchdog) as farm,
        Traffic(farm, *digit_work) as traffic,
    ):
        traffic.await_answers_from(*farm.cards.names)
        worker = farm.workers()[card(0)]
        kill_in_flight(farm, fault, kill) if kill else farm.cards.set(0, fault=fault)
        wait_for(lambda: reason in farm.log, lambda: farm.log)
        assert retries(farm, card(0)) > 0
        traffic.await_answers_from(*farm.cards.names[1:])
        if fault != "none":
            assert state(farm, card(0)) != "serving"

        farm.cards.set(0, fault="none")
        await_state(farm, card(0), "serving")
        traffic.await_answers_from(*farm.cards.names)
        assert not os.path.exists(f"/proc/{worker}")
        assert farm.metric("yolo_device_retries_total") == retries(farm, card(0))
    assert not traffic.wrong and set(traffic.served) == set(farm.cards.names)


def test_one_core_of_a_card_hangs(digit_work):
    with Farm(1, "u50", *PATIENT) as farm, Traffic(farm, *digit_work) as traffic:
        traffic.await_answers_from(card(0))
        farm.cards.set(fault="hang-one-core")
        wait_for(lambda: retries(farm, card(0)))
        farm.cards.set(fault="none")
        traffic.await_answers_from(card(0))
    assert not traffic.wrong and "it hung" in farm.log


@pytest.mark.parametrize("fault", ["hang", "sigbus"])
def test_all_cards_fail_at_once(digit_work, fault):
    with Farm(4, "kv260", *PATIENT) as farm, Traffic(farm, *digit_work) as traffic:
        traffic.await_answers_from(*farm.cards.names)
        assert "cpu" not in traffic.served
        farm.cards.set(fault=fault)
        wait_for(lambda: all(retries(farm, name) > 0 for name in farm.cards.names))
        traffic.await_answers_from("cpu")
        assert farm.healthy()
        farm.cards.set(fault="none")
        traffic.await_answers_from(*farm.cards.names)
    assert not traffic.wrong


def test_accepted_requests_outlast_all_cards_when_the_cpu_may_not_help(digit_work):
    requests, expected = digit_work
    with Farm(4, "kv260", "--cards", "require") as farm:
        farm.cards.set(fault="hang")
        calls = [
            farm.stub.Detect.future(messages.DetectRequest(**it), timeout=120) for it in requests
        ]
        wait_for(lambda: farm.status().queue.requests == len(requests))
        farm.cards.set(fault="command-error")
        wait_for(lambda: not farm.healthy())
        farm.cards.set(fault="none")
        assert [answer(call.result()) for call in calls] == expected
        assert {call.result().device for call in calls} <= set(farm.cards.names)


def test_a_remote_board_is_cut_off(digit_work):
    with Board("kv260") as board:
        cable = Cable(board.port)
        with (
            Farm(3, "kv260", "--remote-card", cable.address, *PATIENT) as farm,
            Traffic(farm, *digit_work) as traffic,
        ):
            traffic.await_answers_from(cable.address, *farm.cards.names)
            cable.whole.clear()
            await_state(farm, cable.address, *OUT)
            assert retries(farm, cable.address) > 0
            traffic.await_answers_from(*farm.cards.names)
            cable.whole.set()
            traffic.await_answers_from(cable.address)

            board.cards.set(fault="sigbus")
            await_state(farm, cable.address, *OUT)
            board.cards.set(fault="none")
            traffic.await_answers_from(cable.address)
    assert not traffic.wrong and "cpu" not in traffic.served


def test_the_audit_catches_a_card_that_flips_bits(digit_work):
    # These ask for so many boxes that any flip shows.
    sensitive = [part[4::5] for part in digit_work]
    with Farm(4, "kv260", *PATIENT) as farm, Traffic(farm, *sensitive) as traffic:
        traffic.await_answers_from(*farm.cards.names)
        farm.cards.set(0, fault="flip-bits")
        wait_for(
            lambda: "the audit found" in farm.log and "in the self-test" in farm.log,
            lambda: farm.log,
        )
        passed = traffic.wrong.copy()
        assert farm.metric("yolo_device_audits_total", result="mismatch", device=card(0)) == 1
        assert farm.metric("yolo_device_audits_total", result="match", device=card(1)) >= 1
        farm.cards.set(0, fault="none")
        traffic.await_answers_from(*farm.cards.names)
    # The period, and one batch that may end while the CPU computes.
    assert traffic.wrong == passed and set(passed) == {card(0)} and passed[card(0)] <= 100 + 8


def test_an_image_that_kills_cards_leaves_the_rest_serving(digit_work):
    magenta = messages.RawImage(
        format=messages.PIXEL_FORMAT_RGB, width=8, height=8, pixels=b"\xff\0\xff" * 64
    )
    [expected] = cpu_answers(DIGITS_MODEL, [{"raw": magenta}])
    with Farm(4, "kv260", *PATIENT) as farm:
        farm.cards.set(fault="poison")
        replies = [farm.detect(raw=magenta) for _ in range(2)]
        # What lies between its rows does not make it another image.
        magenta.bytes_per_row = 25
        for gap in (b"\1", b"\2"):
            magenta.pixels = (b"\xff\0\xff" * 8 + gap) * 8
            replies.append(farm.detect(raw=magenta))
        assert {(reply.device, answer(reply)) for reply in replies} == {("cpu", expected)}
        assert sorted(retries(farm, name) for name in farm.cards.names) == [0, 0, 1, 1]
        assert farm.detect(**digit_work[0][0]).device in farm.cards.names


def test_a_server_that_gets_no_requests_goes_unready_when_its_last_card_fails():
    with Farm(1, "kv260", "--cards", "require") as farm:
        assert farm.healthy()
        farm.cards.set(fault="vanish")
        wait_for(lambda: not farm.healthy())


def test_pausing_the_server_quarantines_no_card(digit_work):
    with Farm(2, "kv260", "--card-timeout", "300") as farm, Traffic(farm, *digit_work) as traffic:
        traffic.await_answers_from(*farm.cards.names)
        farm.process.send_signal(signal.SIGSTOP)
        time.sleep(4)
        farm.process.send_signal(signal.SIGCONT)
        traffic.await_answers_from(*farm.cards.names)
        assert farm.metric("yolo_device_quarantines_total") == 0


def test_stopping_the_server_finishes_what_a_hung_card_had_and_ends_the_workers(digit_work):
    with Farm(1) as farm:
        worker = farm.workers()[card(0)]
        farm.cards.set(fault="hang")
        call = farm.stub.Detect.future(messages.DetectRequest(**digit_work[0][0]), timeout=120)
        wait_for(lambda: device(farm, card(0)).busy_lanes)
        farm.process.terminate()
        assert (call.result().device, answer(call.result())) == ("cpu", digit_work[1][0])
        farm.process.wait()
    wait_for(lambda: not is_running(worker))


def is_running(pid):
    try:
        with open(f"/proc/{pid}/stat") as stat:
            return stat.read().rsplit(")", 1)[1].split()[0] != "Z"
    except OSError:
        return False
