#!/usr/bin/env python3
"""Only the CNN of `hotloop bench es-heist` in PyTorch, one frame at a time.

Prints one line of JSON, with the fields of `hotloop bench --json`. It tries both memory formats,
and convolving without oneDNN or cuDNN. On a CPU it tries each in one process with a thread on each
core, and in a process on each core. The figure is the fastest of these `arrangements`.
"""

import argparse
import json
import multiprocessing
import os
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import torch
from torch import nn

LAYOUTS = "contiguous", "channels_last", "contiguous_without_dnn"
FRAMES = 50  # distinct ones, played between two looks at the clock
EXIT_NO_DEVICE = 77


def new_network() -> Any:
    return nn.Sequential(
        nn.Conv2d(3, 5, 5),
        nn.ReLU(inplace=True),
        nn.MaxPool2d(4, 4),
        nn.Conv2d(5, 5, 5),
        nn.Sigmoid(),
        nn.MaxPool2d(4, 1),
    )


def play(device: str, layout: str, threads: int, seconds: float, barrier: Any) -> dict[str, Any]:
    """One process's part of a sample. The clock starts when all are warm."""
    torch.set_num_threads(threads)
    torch.manual_seed(0)
    torch.backends.cudnn.benchmark = True
    torch.backends.mkldnn.enabled = torch.backends.cudnn.enabled = "without_dnn" not in layout
    order = torch.channels_last if layout == "channels_last" else torch.contiguous_format
    began = time.perf_counter()
    network = new_network().eval().to(device, memory_format=order)
    frames = [torch.rand(1, 3, 64, 64).to(device, memory_format=order) for _ in range(FRAMES)]

    def play_all() -> Any:
        for frame in frames:
            features = network(frame)
        return features.cpu()

    with torch.inference_mode():
        features = play_all()
        startup = time.perf_counter() - began
        barrier.wait()
        began, count = time.perf_counter(), 0
        while (elapsed := time.perf_counter() - began) < seconds:
            play_all()
            count += FRAMES
    return {"rate": count / elapsed, "startup": startup, "features": features.numel()}


def measure(options: argparse.Namespace, processes: int, threads: int) -> list[dict[str, Any]]:
    context = multiprocessing.get_context("spawn")
    results = []
    with context.Manager() as manager, ProcessPoolExecutor(processes, context) as pool:
        barrier = manager.Barrier(processes, timeout=600)
        for layout in LAYOUTS:
            job = options.device, layout, threads, options.seconds, barrier
            warm_up, *samples = (
                [part.result() for part in [pool.submit(play, *job) for _ in range(processes)]]
                for _ in range(1 + options.samples)
            )
            rates = [sum(part["rate"] for part in sample) for sample in samples]
            results.append(
                {
                    "processes": processes,
                    "threads": threads,
                    "layout": layout,
                    "value": statistics.median(rates),
                    "samples": rates,
                    "startup_seconds": max(part["startup"] for part in warm_up),
                    "features": warm_up[0]["features"],
                }
            )
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], help="default: a GPU if there is one")
    parser.add_argument("--cores", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--samples", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=1.0, help="of each sample")
    options = parser.parse_args()
    if min(options.cores, options.samples) < 1 or not options.seconds >= 0.01:
        parser.error("--cores and --samples must be at least 1, and --seconds at least 0.01")
    if options.device == "cuda" and not torch.cuda.is_available():
        print("PyTorch sees no GPU", file=sys.stderr)
        sys.exit(EXIT_NO_DEVICE)
    options.device = options.device or ("cuda" if torch.cuda.is_available() else "cpu")

    cores = options.cores if options.device == "cpu" else 1
    shapes = sorted({(1, cores), (cores, 1)})
    arrangements = [result for shape in shapes for result in measure(options, *shape)]
    best = max(arrangements, key=lambda result: result["value"])
    peer = {"name": "es-heist", "peer": f"torch {torch.__version__}", "device": options.device}
    print(json.dumps(peer | {"unit": "frames/s"} | best | {"arrangements": arrangements}))


if __name__ == "__main__":
    main()
