#!/usr/bin/env python3
"""The work of `hotloop bench sim-atari` in ALE, on one core.

Prints one line of JSON, with the fields of `hotloop bench --json`. The figure is that of ale-py's
C++ vector environment, preprocessing included, and `bare` has that of `ale.act` alone. Both count
the frames of the agent's steps, and not those of restarts.
"""

import argparse
import json
import os
import statistics
import time
from collections.abc import Callable
from typing import Any

import ale_py
import numpy as np
from ale_py.vector_env import AtariVectorEnv

SKIP = 4
STEPS = 50  # between two looks at the clock

# Plays a little, and gives its frames and the points scored by either side.
Stint = Callable[[], tuple[int, int]]


def bare(rng: Any) -> Stint:
    ale = ale_py.ALEInterface()
    ale.setFloat("repeat_action_probability", 0.0)
    ale.loadROM(ale_py.roms.get_rom_path("pong"))
    actions = ale.getMinimalActionSet()

    def play() -> tuple[int, int]:
        points = 0
        for choice in rng.integers(len(actions), size=STEPS).tolist():
            for _ in range(SKIP):
                points += abs(ale.act(actions[choice]))
            if ale.game_over():
                ale.reset_game()
        return STEPS * SKIP, points

    return play


def preprocessed(rng: Any, count: int) -> Stint:
    """The defaults are the rest of AtariWrapper, under a stack of four."""
    envs = AtariVectorEnv(
        "pong", count, num_threads=1, frameskip=SKIP, episodic_life=True, autoreset_mode="SameStep"
    )
    envs.reset(seed=0)

    def play() -> tuple[int, int]:
        choices = rng.integers(envs.single_action_space.n, size=(max(STEPS // count, 1), count))
        points = sum(np.count_nonzero(envs.step(actions)[1]) for actions in choices)
        return choices.size * SKIP, int(points)

    return play


def measure(open_game: Callable[[], Stint], options: argparse.Namespace) -> dict[str, Any]:
    began = time.perf_counter()
    play = open_game()
    play()
    startup, samples, frames, points = time.perf_counter() - began, [], 0, 0
    for _ in range(options.samples):
        began, before = time.perf_counter(), frames
        while (elapsed := time.perf_counter() - began) < options.seconds or frames == before:
            played, scored = play()
            frames, points = frames + played, points + scored
        samples.append((frames - before) / elapsed)
    speed = {"value": statistics.median(samples), "samples": samples, "startup_seconds": startup}
    return speed | {"frames": frames, "points": points}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--envs", type=int, default=32, help="of the vector environment")
    parser.add_argument("--samples", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=2.0, help="of each sample")
    options = parser.parse_args()
    if min(options.envs, options.samples) < 1 or not options.seconds >= 0.01:
        parser.error("--envs and --samples must be at least 1, and --seconds at least 0.01")
    # The vector environment's worker is a second thread, which would take a second core.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)

    rng = np.random.default_rng(0)
    result: dict[str, Any] = {"name": "sim-atari", "peer": f"ale-py {ale_py.__version__}"}
    result |= {"device": "cpu", "threads": 1, "unit": "frames/s", "n_envs": options.envs}
    result |= measure(lambda: preprocessed(rng, options.envs), options)
    print(json.dumps(result | {"bare": measure(lambda: bare(rng), options)}))


if __name__ == "__main__":
    main()
