"""Trains the built-in digit detector from scratch on generated scenes, on one CPU thread.

The defaults are those of models/digits/digits.weights. A run is seeded, but its last bits depend
on the CPU and the PyTorch build.
"""

import argparse
import sys
import time
from pathlib import Path

import torch
from batches import ScenePool
from loss import detection_loss
from network import Network

PEAK_LEARNING_RATE = 6e-3
WEIGHT_DECAY = 0.05
MAX_GRADIENT_NORM = 50.0
STEPS_PER_CHECKPOINT = 500


def train(network: Network, pool: ScenePool, args: argparse.Namespace) -> None:
    """Rewrites `args.out` at every checkpoint and at the end."""
    parameters = list(network.trainable.parameters())
    for parameter in parameters:
        if parameter.ndim == 4:
            parameter.data = parameter.data.contiguous(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(
        [
            {"params": [p for p in parameters if p.ndim > 1], "weight_decay": WEIGHT_DECAY},
            {"params": [p for p in parameters if p.ndim == 1], "weight_decay": 0.0},
        ],
        betas=(0.9, 0.99),
        fused=True,
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, PEAK_LEARNING_RATE, total_steps=args.steps, pct_start=0.05, cycle_momentum=False
    )
    started = time.monotonic()
    losses = []
    for step in range(1, args.steps + 1):
        images, truth = pool.batch(args.batch_size)
        with torch.autocast("cpu", torch.bfloat16, enabled=not args.float32):
            heads = network(images)
        loss = detection_loss(heads, truth, network.width)
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(parameters, MAX_GRADIENT_NORM, error_if_nonfinite=True)
        optimiser.step()
        network.keep_scales_positive()
        schedule.step()
        losses.append(loss.item())
        if step % STEPS_PER_CHECKPOINT == 0 or step == args.steps:
            network.save_weights(args.out, step * args.batch_size)
            print(
                f"step {step}/{args.steps}: loss {sum(losses) / len(losses):.2f}, "
                f"{time.monotonic() - started:.0f} s",
                file=sys.stderr,
            )
            losses.clear()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cfg", type=Path, help="Darknet cfg with a square input and 10 classes")
    parser.add_argument("--out", type=Path, required=True, help="weights file to write")
    parser.add_argument("--seed", type=int, default=1, help="evaluate on any other seed")
    parser.add_argument("--scenes", type=int, default=16000, help="scenes held in memory")
    parser.add_argument("--steps", type=int, default=20000)
    parser.add_argument("--batch-size", type=int, default=16)
    parser.add_argument("--float32", action="store_true", help="faster on CPUs without bfloat16")
    args = parser.parse_args()

    torch.set_num_threads(1)
    torch.manual_seed(args.seed)
    network = Network(args.cfg)
    if network.width != network.height:
        parser.error(f"{args.cfg}: the input is {network.width}x{network.height}, not square")
    print(f"rendering {args.scenes} scenes", file=sys.stderr)
    train(network, ScenePool(args.scenes, network.width, args.seed), args)


if __name__ == "__main__":
    main()
