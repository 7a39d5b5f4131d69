#!/usr/bin/env python3
"""Only the network of `hotloop bench ppo-robot` in PyTorch: acting, gradients and Adam.

Prints one line of JSON, with the fields of `hotloop bench --json`. Nothing is simulated, sampled or
shuffled, and the loss is a plain square.
"""

import argparse
import json
import statistics
import sys
import time
from itertools import pairwise
from typing import Any

import torch
from torch import nn

INPUTS, HIDDEN, ACTIONS = 19, (512, 256, 128), 4
HORIZON, EPOCHS, MINIBATCHES = 24, 5, 4
EXIT_NO_DEVICE = 77


def new_tower(outputs: int) -> Any:
    layers: list[Any] = []
    for inputs, units in pairwise((INPUTS, *HIDDEN)):
        layers += nn.Linear(inputs, units), nn.ELU()
    return nn.Sequential(*layers, nn.Linear(HIDDEN[-1], outputs))


def iterate(towers: Any, optimizer: Any, observations: Any, bf16: bool) -> float:
    """One rollout and its updates. Returns the last loss, which waits for a GPU."""
    device = observations.device.type
    with torch.no_grad(), torch.autocast(device, torch.bfloat16, bf16):
        for step in observations:
            for tower in towers:
                tower(step)
    for minibatch in EPOCHS * observations.flatten(0, 1).chunk(MINIBATCHES):
        with torch.autocast(device, torch.bfloat16, bf16):
            policy, value = (tower(minibatch).float().square().mean() for tower in towers)
        loss = policy + value
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(towers.parameters(), 0.5)
        optimizer.step()
    return float(loss.detach())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--precision", choices=["fp32", "bf16"], default="fp32")
    parser.add_argument("--envs", type=int, help="default: 256 on a CPU, and 4096 on a GPU")
    parser.add_argument("--samples", type=int, default=5)
    options = parser.parse_args()
    envs = options.envs or (256 if options.device == "cpu" else 4096)
    if min(envs, options.samples) < 1:
        parser.error("--envs and --samples must be at least 1")
    if options.device == "cuda" and not torch.cuda.is_available():
        print("PyTorch sees no GPU", file=sys.stderr)
        sys.exit(EXIT_NO_DEVICE)

    torch.manual_seed(0)
    towers = nn.ModuleList([new_tower(ACTIONS), new_tower(1)]).to(options.device)
    optimizer = torch.optim.Adam(towers.parameters(), 1e-6, fused=True)
    observations = torch.randn(HORIZON, envs, INPUTS, device=options.device)
    seconds = []
    for _ in range(1 + options.samples):
        began = time.perf_counter()
        iterate(towers, optimizer, observations, options.precision == "bf16")
        seconds.append(time.perf_counter() - began)
    rates = [HORIZON * envs / taken for taken in seconds[1:]]
    result = {
        "name": "ppo-robot",
        "peer": f"torch {torch.__version__}",
        "device": options.device,
        "precision": options.precision,
        "parameters": sum(parameter.numel() for parameter in towers.parameters()),
        "unit": "steps/s",
        "value": statistics.median(rates),
        "samples": rates,
        "startup_seconds": seconds[0],
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
