"""CMA_ES needs about as many evaluations as pycma, which takes an eigendecomposition."""

import json
import math
import os
import statistics

import cma
import numpy as np
from support import PeerTest, run

SEEDS, SIGMA, TARGET, GENERATIONS = 13, 0.5, 1e-8, 40000


def sphere(points):
    return ((points - 1) ** 2).sum(axis=1)


def rosenbrock(points):
    head, tail = points[:, :-1], points[:, 1:]
    return (100 * (tail - head**2) ** 2 + (head - 1) ** 2).sum(axis=1)


def pycma_evaluations(function, genes, size, diagonal, seed):
    options = {"popsize": size, "seed": seed, "CMA_active": False, "CMA_diagonal": diagonal}
    search = cma.CMAEvolutionStrategy(np.zeros(genes), SIGMA, options | {"verbose": -9})
    for generation in range(1, GENERATIONS + 1):
        points = search.ask()
        heights = function(np.array(points))
        if heights.min() <= TARGET:
            return generation * size
        if np.ptp(heights) < TARGET / 1e4:  # caught in Rosenbrock's other minimum
            break
        search.tell(points, heights.tolist())
    return math.inf


class Cma(PeerTest):
    def compare(self, function, genes, size, diagonal=False):
        settings = {"type": "CMA_ES", "population_size": size, "sigma": SIGMA, "diagonal": diagonal}
        problem = function.__name__, genes, TARGET, GENERATIONS, SEEDS
        printed = run(os.environ["PEER_MINIMISE"], *problem, json.dumps(settings))
        ours = statistics.median(map(float, printed.split()))
        theirs = statistics.median(
            pycma_evaluations(function, genes, size, diagonal, 1 + seed) for seed in range(SEEDS)
        )
        self.assertLess(theirs, math.inf)
        kind = (
            f"{'diagonal' if diagonal else 'full'} {function.__name__}, n={genes}, {size} members"
        )
        print(f"{kind}: {ours:.0f} evaluations against {theirs}")
        with self.subTest(kind):
            self.assert_within(kind, ours / theirs, 1.3)

    def test_full_covariance(self):
        for function in sphere, rosenbrock:
            for genes, size in (10, 10), (30, 14), (30, 200):
                self.compare(function, genes, size)

    def test_diagonal(self):
        for genes, size in (10, 10), (30, 14), (30, 200):
            self.compare(sphere, genes, size, diagonal=True)
        self.compare(rosenbrock, 10, 10, diagonal=True)
