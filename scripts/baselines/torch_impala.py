#!/usr/bin/env python3
"""Only the network of `hotloop bench impala-shallow` or `impala-deep` in PyTorch.

Prints one line of JSON, with the fields of `hotloop bench --json`. For each update the actors take
as many steps as the learner uses, one step at a time, and the learner goes forward and back over a
batch of unrolls and applies RMSProp. There is no environment, no V-trace and no end of an episode.
It tries both precisions and memory formats, unless flags choose, and the figure is the fastest of
these `arrangements`.
"""

import argparse
import json
import os
import statistics
import sys
import time
from typing import Any

import torch
from impala_agent import NETWORKS, Agent, Convolutions, RmsProp
from torch.nn.functional import cross_entropy

PRECISIONS = "fp32", "bf16"
LAYOUTS = {"contiguous": torch.contiguous_format, "channels_last": torch.channels_last}
HEIGHT, WIDTH, CHANNELS, ACTIONS, CORE_SIZE, FRAMES_PER_STEP = 72, 96, 3, 9, 256, 4
DECAY, MOMENTUM, EPSILON, LEARNING_RATE = 0.99, 0.0, 0.1, 0.00032
EXIT_NO_DEVICE = 77


class Workload:
    def __init__(self, options: argparse.Namespace, precision: str, layout: str) -> None:
        torch.manual_seed(0)
        self.device, self.order, self.bf16 = options.device, LAYOUTS[layout], precision == "bf16"
        self.actors, self.update_steps = options.actors, options.batch * options.unroll
        torso = Convolutions(options.network, (HEIGHT, WIDTH, CHANNELS), CORE_SIZE)
        self.agent = Agent(torso, ACTIONS, CORE_SIZE).to(self.device, memory_format=self.order)
        self.optimiser = RmsProp(self.agent, DECAY, MOMENTUM, EPSILON)
        self.seen = self.new_inputs(1, options.actors)
        self.unrolls = self.new_inputs(options.unroll + 1, options.batch)
        self.state = self.agent.first_state(options.actors)
        self.played = self.learned = 0  # steps

    def new_inputs(self, *size: int) -> tuple[Any, Any, Any, Any]:
        shape = size[0] * size[1], CHANNELS, HEIGHT, WIDTH
        images = torch.randint(256, shape, dtype=torch.uint8)
        images = images.to(self.device, memory_format=self.order).unflatten(0, size)
        rewards, actions = torch.randn(size), torch.randint(ACTIONS, size)
        starts = torch.zeros(size, dtype=torch.bool)
        return images, rewards.to(self.device), actions.to(self.device), starts

    def precision(self) -> Any:
        return torch.autocast(self.device, torch.bfloat16, enabled=self.bf16)

    def act(self) -> None:
        """Catches up with the learner."""
        images, rewards, actions, starts = self.seen
        with torch.no_grad(), self.precision():
            while self.played + self.actors <= self.learned:
                logits, _, self.state = self.agent(images, rewards, actions, starts, self.state)
                actions = torch.multinomial(logits[0].float().softmax(1), 1).T
                self.played += self.actors

    def learn(self) -> Any:
        """The loss stands in for IMPALA's: it is cheaper, and reaches every weight."""
        _, rewards, actions, starts = self.unrolls
        with self.precision():
            logits, values, _ = self.agent(*self.unrolls, self.agent.first_state(starts.shape[1]))
        loss = cross_entropy(logits[:-1].flatten(0, 1).float(), actions[1:].flatten())
        loss = loss + (values[:-1].float() - rewards[1:]).square().mean()
        self.agent.zero_grad()
        loss.backward()
        self.optimiser.step(LEARNING_RATE)
        self.learned += self.update_steps
        return loss.detach()

    def run(self, seconds: float) -> tuple[float, float]:
        """At least one update. Gives the frames a second, and the last loss."""
        began, before = time.perf_counter(), self.learned
        while self.learned == before or time.perf_counter() - began < seconds:
            loss = self.learn()
            self.act()
        if self.device == "cuda":
            torch.cuda.synchronize()
        elapsed = time.perf_counter() - began
        return FRAMES_PER_STEP * (self.learned - before) / elapsed, loss.item()


def measure(options: argparse.Namespace, precision: str, layout: str) -> dict[str, Any]:
    began = time.perf_counter()
    work = Workload(options, precision, layout)
    _, first_loss = work.run(0)
    startup = time.perf_counter() - began
    rates, losses = zip(*(work.run(options.seconds) for _ in range(options.samples)), strict=True)
    return {
        "precision": precision,
        "layout": layout,
        "value": statistics.median(rates),
        "samples": rates,
        "startup_seconds": startup,
        "parameters": sum(tensor.numel() for tensor in work.optimiser.weights),
        "steps": work.learned,
        "acting_steps": work.played,
        "first_loss": first_loss,
        "last_loss": losses[-1],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--network", choices=NETWORKS, default="shallow")
    parser.add_argument("--device", choices=["cpu", "cuda"], help="default: a GPU if there is one")
    parser.add_argument("--precision", choices=PRECISIONS, help="default: both; fp32 allows TF32")
    parser.add_argument("--layout", choices=list(LAYOUTS), help="default: both")
    parser.add_argument("--cores", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--actors", type=int, default=150)
    parser.add_argument("--batch", type=int, default=32, help="unrolls in an update")
    parser.add_argument("--unroll", type=int, default=100, help="steps of an unroll")
    parser.add_argument("--samples", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=1.0, help="of each sample, at least")
    options = parser.parse_args()
    counts = options.cores, options.actors, options.batch, options.unroll, options.samples
    if min(counts) < 1 or not 0 <= options.seconds <= 3600:
        parser.error("each count must be at least 1, and --seconds from 0 to 3600")
    if options.device == "cuda" and not torch.cuda.is_available():
        print("PyTorch sees no GPU", file=sys.stderr)
        sys.exit(EXIT_NO_DEVICE)
    options.device = options.device or ("cuda" if torch.cuda.is_available() else "cpu")
    torch.set_num_threads(options.cores)
    torch.backends.cudnn.benchmark = True
    if options.device == "cuda":
        torch.set_float32_matmul_precision("high")

    arrangements = [
        measure(options, precision, layout)
        for precision in ([options.precision] if options.precision else PRECISIONS)
        for layout in ([options.layout] if options.layout else LAYOUTS)
    ]
    best = max(arrangements, key=lambda result: result["value"])
    peer = {"name": f"impala-{options.network}", "peer": f"torch {torch.__version__}"}
    peer |= {"device": options.device, "threads": options.cores, "unit": "frames/s"}
    print(json.dumps(peer | best | {"arrangements": arrangements}))


if __name__ == "__main__":
    main()
