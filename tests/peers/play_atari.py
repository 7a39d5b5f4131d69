"""Plays a run's Atari policy in real ALE through Stable-Baselines3, and prints a line of JSON.

Usage: tests/peers/python tests/peers/play_atari.py RUN [--episodes N] [--deterministic]
"""

import argparse
import json
from collections import Counter
from pathlib import Path

import numpy as np
from ale_envs import open_for_policy
from saved_policy import SavedPolicy


def load(run, seed=0):
    saved = SavedPolicy(run / "policy.safetensors")
    options = json.loads((run / "config.json").read_text())["env_kwargs"]
    if "wrappers" not in saved.metadata or saved.obs_rms or options.get("rom", True):
        raise SystemExit(f"{run} needs one of ALE's games, preprocessed and not normalised")
    envs = open_for_policy(saved, options)
    model = saved.algorithm()(env=envs, n_steps=128, seed=seed, **saved.arguments())
    model.policy.load_state_dict(saved.weights, strict=True)
    return model


def play(model, episodes, deterministic):
    """Returns are of whole games, unclipped, and lengths count frames, as Monitor's do."""
    observations, games, chosen = model.env.reset(), [], Counter()
    state = ended = None
    while len(games) < episodes:
        actions, state = model.predict(observations, state, ended, deterministic)
        observations, _, ended, [info] = model.env.step(actions)
        chosen[str(actions[0])] += 1
        games += [info["episode"]] if "episode" in info else []
    returns, lengths = ([game[key] for game in games] for key in "rl")
    means = {"mean_return": np.mean(returns), "std_return": np.std(returns)}
    return means | {"mean_length": np.mean(lengths), "returns": returns, "actions": chosen}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("run", type=Path, help="a run folder")
    parser.add_argument("--episodes", type=int, default=10)
    parser.add_argument("--deterministic", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    if given.episodes < 1:
        parser.error("--episodes must be at least 1")
    print(json.dumps(play(load(given.run, given.seed), given.episodes, given.deterministic)))
