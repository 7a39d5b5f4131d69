"""TPE gains about as much over random search as Optuna's does."""

import collections
import math
import os
import statistics

import numpy as np
import optuna
from support import PeerTest, run

TRIALS, SEEDS, OUR_SEEDS = 100, 60, 200
DEPTHS = np.array([1.0, 1.2, 3.0, 3.2])
STEEPNESS = np.array(
    [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ]
)
CENTRES = 1e-4 * np.array(
    [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
)


def branin(trial):
    a, b = trial.suggest_float("a", -5, 10), trial.suggest_float("b", 0, 15)
    valley = b - 5.1 * (a / (2 * math.pi)) ** 2 + 5 * a / math.pi - 6
    return valley**2 + 10 * (1 - 1 / (8 * math.pi)) * math.cos(a) + 10 - 0.397887


def hartmann(trial):
    point = np.array([trial.suggest_float(name, 0, 1) for name in "abcdef"])
    return 3.32237 - DEPTHS @ np.exp(-(STEEPNESS * (point - CENTRES) ** 2).sum(axis=1))


def mixed(trial):
    return (
        (math.log10(trial.suggest_float("a", 1e-8, 1, log=True)) + 3) ** 2
        + abs(trial.suggest_int("b", 1, 20) - 7) / 4
        + abs(math.log2(trial.suggest_int("c", 16, 2048, log=True)) - 6)
        + (trial.suggest_categorical("d", range(5)) != 2)
    )


def optuna_regret(objective, seed):
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(objective, n_trials=TRIALS)
    return study.best_value


class Tpe(PeerTest):
    def test_against_optuna(self):
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        regrets = collections.defaultdict(list)
        for line in run(os.environ["PEER_SUGGEST"], TRIALS, OUR_SEEDS).splitlines():
            name, sampler, regret = line.split()
            regrets[name, sampler].append(float(regret))
        for objective in branin, hartmann, mixed:
            name = objective.__name__
            ours, chance = (statistics.median(regrets[name, s]) for s in ("tpe", "random"))
            theirs = statistics.median(optuna_regret(objective, seed) for seed in range(SEEDS))
            print(f"{name}: random {chance:.3g}, TPE {ours:.3g}, Optuna's {theirs:.3g}")
            with self.subTest(name):
                self.assertLess(theirs, chance / 2)
                self.assert_within(name, ours / theirs, 1.6)
