"""Times each network alone, with every output computed, beside OpenVINO and ONNX Runtime."""

import multiprocessing
import os
import statistics
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from unittest import mock

import onnxruntime_peer
import openvino_peer
import processor
from model_tool import report
from networks import AVX2_TARGET, BEST_PEER, Target, model_file
from tables import heading, row
from turns import TURN_SECONDS, Ratio, take_turns, turn_ms

# A peer is dropped if its best time in a first turn is this many times another's.
FAR_BEHIND = 1.25
TRIAL_SECONDS = 0.1


@dataclass(frozen=True)
class Result:
    network: str
    threads: int
    target: Target
    isa: str
    macs: int
    our_ms: float
    peer: str
    peer_ms: float
    ratio: Ratio

    def miss(self, needed):
        """Yields a sentence if the ratio is less than `needed`."""
        if needed and self.ratio.median < needed:
            yield (
                f"{self.network} in {self.target.precision} ({self.isa}, threads: {self.threads}) "
                f"is {self.ratio.median:.3f} times as fast as {self.peer}, and not {needed}"
            )

    def share_of_peak(self):
        bits = "8" if self.target.precision == "int8" else "16"
        peak = processor.peaks().get(self.isa, {}).get(bits)
        return f"{1e3 * self.macs / self.our_ms / self.threads / peak:.0%}" if peak else ""


def _rivals(target, peers):
    return [peer for peer in peers if target.rival in (BEST_PEER, peer[0])]


def _contenders(peers, targets):
    """Those of the (name, function) pairs that may be the fastest rival for some target."""
    eligible = dict.fromkeys(peer for target in targets for peer in _rivals(target, peers))
    best_ms = {peer: min(turn_ms(peer[1], TRIAL_SECONDS)) for peer in eligible}
    kept = []
    for rivals in (_rivals(target, peers) for target in targets):
        limit_ms = FAR_BEHIND * min(map(best_ms.get, rivals))
        kept += [peer for peer in rivals if best_ms[peer] <= limit_ms]
    return kept


def _compare(network, targets, runtimes, isa, rounds):
    about = report("inspect", model_file(network))
    for threads in (1, 2):
        peers = _contenders([p for each in runtimes for p in each.runners(about, threads)], targets)
        flags = ["--threads", threads, "--isa", isa, "--seconds", TURN_SECONDS]
        sides = {}
        for target in targets:
            model = model_file(network, target.precision)
            sides[target.precision] = partial(report, "bench", model, *flags)
            sides |= {peer: partial(turn_ms, peer[1]) for peer in _rivals(target, peers)}
        turns = take_turns(sides, rounds)
        times = {peer: list(map(statistics.median_low, turns[peer])) for peer in peers}
        for target in targets:
            ours = [turn["median_ms"] for turn in turns[target.precision]]
            peer = min(_rivals(target, peers), key=lambda peer: statistics.median(times[peer]))
            yield Result(
                network=network.name,
                threads=threads,
                target=target,
                isa=turns[target.precision][0]["isa"],
                macs=about["macs"],
                our_ms=statistics.median(ours),
                peer=peer[0],
                peer_ms=statistics.median(times[peer]),
                ratio=Ratio.of(times[peer], ours),
            )


def _tabulate(title, results):
    heading(title, "Threads", "Ours, ms", "Of peak", "Peer", "ms", "Ratio (range)", "Target")
    for result in results:
        target = result.target
        ours = (result.threads, f"{result.our_ms:.3g}", result.share_of_peak())
        theirs = (result.peer, f"{result.peer_ms:.3g}")
        row(
            f"{result.network}, {target.precision}",
            *ours,
            *theirs,
            result.ratio,
            target.ratio or "",
        )
        yield result


def _limited_to_avx2(networks, rounds):
    # ONNX Runtime has no way to limit its instruction set, and so sits out.
    compare = partial(_compare, targets=[AVX2_TARGET], runtimes=[openvino_peer], isa="avx2")
    results = (result for network in networks for result in compare(network, rounds=rounds))
    return list(_tabulate("Both limited to AVX2", results))


def measure(networks, rounds):
    """Prints the tables, and returns a list of Result."""
    print(f"\n{processor.NAME}. OpenVINO {openvino_peer.VERSION}.", end=" ")
    print(f"ONNX Runtime {onnxruntime_peer.VERSION}.")
    heading("Peak of one core", "8 bits, GMAC/s", "16 bits, GMAC/s")
    for isa, peak in processor.peaks().items():
        row(isa, *(f"{peak[bits] / 1e9:.0f}" for bits in ("8", "16")))

    def compare(network):
        # With nothing above AVX2, the same turns serve for its target.
        native = processor.HAS_AVX2 and not processor.EXCEEDS_AVX2
        targets = [*network.targets, *[AVX2_TARGET] * native]
        return _compare(network, targets, [openvino_peer, onnxruntime_peer], "auto", rounds)

    avx2 = []

    def usual_results():
        for result in (result for network in networks for result in compare(network)):
            if result.target is AVX2_TARGET:
                avx2.append(result)
            else:
                yield result

    results = list(_tabulate("Network only", usual_results()))
    if avx2:
        return results + list(_tabulate("AVX2 only", avx2))
    if not processor.HAS_AVX2:
        return results
    with (
        mock.patch.dict(os.environ, {openvino_peer.ISA_LIMIT: "AVX2"}),
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh_process,
    ):
        return results + fresh_process.submit(_limited_to_avx2, networks, rounds).result()
