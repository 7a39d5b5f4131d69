"""Rounds of IMPALA against impala_reference.py.

It is given what hotloop's actors saw, did and were paid, and computes all the rest. Each round
starts from hotloop's weights; the LSTM's states, the queue and RMSProp carry on unaided.
"""

import math

import ale_envs  # noqa: F401 (shows hotloop the ROMs)
import gymnasium as gym
import numpy as np
import torch
from comparison import distance
from impala_reference import Reference, translate, vtrace
from replay import TERMINAL, TIMEOUT, Rollout, record
from saved_policy import SavedPolicy
from support import PeerTest
from test_update import DEVICE

ROUNDS = 5

# A round has one update or two, and a batch mixes rounds.
BASE = {"algo": "impala", "num_actors": 3, "batch_size": 2, "unroll_length": 5}
BASE |= {"precision": "fp32", "reward_clipping": "abs_one", "seed": 3}
LONGER = {"num_actors": 6, "batch_size": 4, "unroll_length": 12, "core_size": 40}

PROBE = {"env": "probe", "env_kwargs": {"length": 7, "odd_length": 12, "stake": 4}}
CARTPOLE = {"env": "CartPole-v1", "env_kwargs": {"max_episode_steps": 17}}


def lab(**options):
    return {"env": "seekavoid_arena_01", "env_kwargs": {"max_episode_steps": 7, **options}}


def pictures_of(rollout, shape):
    """[steps][actors][channels][height][width]. A stack has zeros from before its episode."""
    steps, actors = rollout.ends.shape
    depth = len(rollout.frames) - steps + 1
    frames = rollout.frames[..., : math.prod(shape) // depth].reshape(
        -1, actors, *shape[:2], shape[2] // depth
    )
    stacks = np.stack([frames[k : k + steps] for k in range(depth)], 2)
    for step, actor in zip(*np.nonzero(rollout.ends), strict=True):
        for age in range(1, min(depth, steps - step)):
            stacks[step + age, actor, : depth - age] = 0
    return stacks.transpose(0, 1, 2, 5, 3, 4).reshape(steps, actors, -1, *shape[:2])


def history_of(rollouts, shape):
    """Every observation, with the reward, the action and the ending that led to it."""
    seen = [r.observations if r.frames is None else pictures_of(r, shape) for r in rollouts]
    history = [torch.tensor(np.concatenate(seen))]
    for name, first in ("rewards", 0), ("actions", -1), ("ends", 0):
        parts = [getattr(rollout, name) for rollout in rollouts]
        history.append(torch.tensor(np.concatenate([np.full_like(parts[0][:1], first), *parts])))
    return *history[:3], history[3] != 0


class ImpalaCheck(PeerTest):
    gradient_limit, change_limit = 1e-4, 1e-3

    def check(self, settings, frames_per_step=1):
        """Leaves the rewards, ends and ratios, for a test to see that its case arose."""
        settings = BASE | settings
        steps, count = settings["unroll_length"], ROUNDS + 1
        # The rate falls by about half.
        frames = settings["num_actors"] * steps * frames_per_step
        settings["total_environment_frames"] = 2 * ROUNDS * frames
        # One round more gives the observations on which the last one ends.
        read = record(self.new_folder(), DEVICE, count, settings)
        policies, gradients = read(SavedPolicy, "policy"), read(SavedPolicy, "gradient")
        shape = policies[0].entry("observation_space")["shape"]
        actions = policies[0].entry("action_space")["n"]
        rollouts = read(Rollout, "rollout", gym.spaces.Discrete(actions))
        history = history_of(rollouts, shape)
        weights = [translate(policy.weights) for policy in policies]

        self.reference, self.ratios = Reference(settings, shape, actions, frames_per_step), []
        for n, rollout in enumerate(rollouts[:ROUNDS]):
            self.where = f"in round {n}"
            self.reference.load(weights[n])
            parts = (part[n * steps : (n + 1) * steps + 1] for part in history)
            unrolls, values = self.reference.play(*parts)
            for name, theirs in ("log_probs", unrolls.log_probs), ("values", values):
                self.within(f"actors: {name}", distance(getattr(rollout, name), theirs), 1e-5)
            self.compare_updates(rollout.metrics, translate(gradients[n].weights))
            self.compare_change(*weights[n : n + 2])
            self.reference.receive(unrolls)

        self.assertGreaterEqual(self.reference.updates, 2)
        self.ratios = torch.cat(self.ratios)
        self.rewards = np.array([rollout.rewards for rollout in rollouts[: ROUNDS - 2]])
        self.ends = np.array([rollout.ends for rollout in rollouts[: ROUNDS - 2]])

    def within(self, kind, difference, limit, name=""):
        self.assert_within(kind, difference, limit, f"{self.where} {name}")

    def compare_updates(self, ours, gradient):
        reference, updates = self.reference, []
        while len(reference.waiting) >= reference.settings["batch_size"]:
            metrics, rate, ratios = reference.update()
            updates.append(metrics)
            self.ratios.append(ratios)
        self.assertEqual(ours["train/n_updates"], reference.updates)
        if not updates:
            return
        self.within("learning_rate", abs(ours["learning_rate"] / rate - 1), 1e-6)
        for name in updates[0]:
            theirs = np.mean([metrics[name] for metrics in updates])
            self.within(name, abs(ours[name] - theirs) / (abs(theirs) + 0.01), 1e-4)
        for name, theirs in reference.agent.learned().items():
            error = distance(gradient[name], theirs.grad)
            self.within("last gradient", error, self.gradient_limit, name)

    def compare_change(self, before, after):
        for name, theirs in self.reference.agent.learned().items():
            error = distance(after[name] - before[name], theirs.detach() - before[name])
            self.within("change of a tensor", error, self.change_limit, name)

    def assert_off_policy(self):
        self.assertLess(self.ratios.min(), 0.98)
        self.assertGreater(self.ratios.max(), 1.02)


class Vectors(ImpalaCheck):
    def test_the_reference_on_an_example_worked_by_arithmetic(self):
        given = [1, 0, -1], [0.9, 0, 0.9], [0.5, 1, -0.5, 2], [2, 0.5, 0.8]
        found = torch.stack(vtrace(*map(torch.tensor, given)))
        np.testing.assert_allclose(found, [[1.45, 0.5, 0.54], [0.95, -0.5, 1.04]], rtol=1e-6)

    def test_the_defaults_with_terminations_and_time_limits(self):
        self.check(CARTPOLE | {"num_actors": 4, "unroll_length": 30})
        self.assertEqual(set(self.ends.flat), {0, TERMINAL, TIMEOUT})

    def test_both_clippings_with_an_ending_on_an_unrolls_last_step(self):
        for clipping in "abs_one", "soft_asymmetric":
            self.check(PROBE | LONGER | {"reward_clipping": clipping, "learning_rate": 0.01})
            self.assertEqual(set(self.rewards.flat), {-4, 4})
            self.assertEqual(set(self.ends[:, -1].flat), {0, TERMINAL})
            self.assert_off_policy()

    def test_other_costs_and_momentum_with_one_dense_layer(self):
        costs = {"entropy_cost": 0.3, "baseline_cost": 0.2, "discounting": 0.8}
        rmsprop = {"learning_rate": 0.005, "momentum": 0.7, "decay": 0.5, "epsilon": 0.01}
        self.check(PROBE | LONGER | costs | rmsprop | {"network": "shallow"})
        self.assert_off_policy()

    def test_a_batch_that_takes_several_rounds_to_fill(self):
        self.check(PROBE | LONGER | {"num_actors": 3, "batch_size": 5, "learning_rate": 0.01})

    def test_layer_normalisation(self):
        self.check(PROBE | LONGER | {"layer_norm": True, "learning_rate": 0.002})
        self.assert_off_policy()


class LevelCheck(ImpalaCheck):
    def check_level(self, network, parameters):
        self.check(lab() | {"network": network, "learning_rate": 0.005}, 4)
        self.assertEqual(sum(map(torch.numel, self.reference.optimiser.weights)), parameters)
        self.assertIn(TIMEOUT, self.ends)


class Shallow(LevelCheck):
    def test_the_papers_size(self):
        self.check_level("shallow", 1_123_130)

    def test_stacked_frames(self):
        steps = {"frame_skip": 12, "frame_stack": 3, "screen_size": 30, "clip_reward": False}
        game = {"game": "ms_pacman", "frameskip": 1, "max_num_frames_per_episode": 400}
        task = {"env": "atari", "env_kwargs": game | {"preprocess": steps}, "unroll_length": 14}
        self.check(task | {"network": "shallow", "core_size": 40, "learning_rate": 0.005}, 12)
        self.assertGreater(self.rewards.max(), 1)
        self.assertIn(TIMEOUT, self.ends)


class Deep(LevelCheck):
    # Rounding can tip a ReLU or a pool the other way: PyTorch's own gradients in fp32 and fp64
    # are up to 6e-4 apart.
    gradient_limit, change_limit = 3e-3, 1e-2

    def test_the_papers_size(self):
        self.check_level("deep", 1_520_714)

    def test_odd_sides_with_long_steps(self):
        level = lab(width=27, height=22, num_action_repeats=20)
        self.check(level | {"core_size": 40, "learning_rate": 0.005}, 20)
