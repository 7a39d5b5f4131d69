"""Iterations of PPO with a CnnPolicy against Stable-Baselines3's own learn() on real ALE.

It is given hotloop's actions and order of minibatches, and sees its own images. Each iteration
starts from hotloop's weights; Adam carries on unaided.
"""

import warnings

import numpy as np
from ale_envs import open_for_policy
from comparison import GradientComparison
from replay import LIFE, TERMINAL, TIMEOUT, Rollout, record
from saved_policy import SavedPolicy
from stable_baselines3.common.vec_env import VecNormalize
from support import PeerTest

ITERATIONS, ENVS, BUDGET = 2, 2, 10_000
LIMIT = "max_num_frames_per_episode"

# Each epoch ends with a short minibatch.
BASE = {"n_steps": 48, "batch_size": 40, "n_epochs": 2, "learning_rate": 2.5e-4, "clip_range": 0.1}
BASE |= {"gamma": 0.95, "gae_lambda": 0.9, "ent_coef": 0.02, "stats_window_size": 10}


def breakout(frames, **wrapper):
    wrappers = [{"AtariWrapper": {"noop_max": 1} | wrapper}]
    task = {"env": "BreakoutNoFrameskip-v4", "env_kwargs": {LIMIT: frames}}
    return task | {"env_wrapper": wrappers, "frame_stack": 4}


class CnnComparison(GradientComparison):
    # Rounding can tip a ReLU or a pool the other way: PyTorch's own gradients of ImpalaCNN in
    # fp32 and fp64 are up to 1e-3 apart.
    rollout_limit, gradient_limit, change_limit, metric_limit = 1e-4, 3e-3, 3e-2, 1e-2


class CnnCheck(PeerTest):
    policy = "CnnPolicy"

    def check(self, task, network=None, norm_reward=False, **settings):
        """Returns the ends of the rollouts, for a test to see that its case arose."""
        folder, settings, count = self.new_folder(), BASE | settings, ITERATIONS + 1
        more = {"policy": self.policy, "policy_kwargs": network or {}, "precision": "fp32"}
        more |= {"n_envs": ENVS, "n_timesteps": BUDGET, "seed": 3}
        normalize = {"norm_obs": False, "norm_reward": norm_reward}
        read = record(folder, "cpu", count, task | settings | more | {"normalize": normalize})
        policies = read(SavedPolicy, "policy")
        games = open_for_policy(policies[0], task["env_kwargs"], ENVS)
        envs = VecNormalize(games, gamma=settings["gamma"], **normalize)
        rollouts = read(Rollout, "rollout", envs.action_space)
        warnings.filterwarnings("ignore", "You have specified a mini-batch size")
        model = policies[0].algorithm()(env=envs, **settings | policies[0].arguments())
        gradients = read(SavedPolicy, "gradient")
        CnnComparison(self, rollouts, policies, envs, envs, gradients).learn(model, BUDGET)
        return np.array([rollout.ends for rollout in rollouts[:ITERATIONS]])


class Cnn(CnnCheck):
    def test_nature_with_lost_lives_and_time_limits(self):
        self.assertEqual(set(self.check(breakout(170)).flat), {0, TIMEOUT, LIFE})

    def test_nature_unshared_with_towers_and_whole_games(self):
        network = {"share_features_extractor": False, "net_arch": {"pi": [32], "vf": [24, 16]}}
        network |= {"features_extractor_kwargs": {"features_dim": 100}}
        task = breakout(108_000, frame_skip=12, screen_size=52)
        ends = self.check(task, network, n_steps=80, batch_size=64)
        self.assertEqual(set(ends.flat), {0, TERMINAL, LIFE})

    def test_buttons_with_a_time_limit_on_a_rollouts_last_step(self):
        wrappers = [{"StochasticFrameSkip": {"n": 8, "stickprob": 1}}, "WarpFrame", "ClipRewardEnv"]
        task = {"env": "PongNoFrameskip-v4", "env_kwargs": {"buttons": True, LIMIT: 8 * 48}}
        ends = self.check(task | {"env_wrapper": wrappers, "frame_stack": 4})
        self.assertEqual(set(ends[:, -1].flat), {TIMEOUT})

    def test_one_time_limit_in_a_rollout_that_is_valued_afterwards(self):
        """Where no two can fall in one rollout, their final images are kept until its end."""
        wrappers = [{"MaxAndSkipEnv": {"skip": 8}}, {"WarpFrame": {"width": 44, "height": 60}}]
        task = {"env": "MsPacmanNoFrameskip-v4", "env_kwargs": {LIMIT: 8 * 60 + 3}}
        ends = self.check(task | {"env_wrapper": wrappers, "frame_stack": 4}, norm_reward=True)
        self.assertEqual(set(ends[1, 12]), {TIMEOUT})

    def test_impala(self):
        network = {"features_extractor_class": "ImpalaCNN"}
        # At the usual rate, this network's first steps magnify differences of rounding.
        ends = self.check(breakout(170, screen_size=42), network, learning_rate=2e-5)
        self.assertEqual(set(ends.flat), {0, TIMEOUT, LIFE})

    def test_impala_unshared_on_stacked_colours_of_odd_sizes(self):
        steps = {"noop_max": 0, "frame_skip": 8, "grayscale": False, "frame_stack": 2}
        steps |= {"screen_size": 21, "screen_height": 35, "clip_reward": False}
        task = {"env": "atari", "env_kwargs": {"game": "ms_pacman", LIMIT: 370}}
        task["env_kwargs"] |= {"frameskip": 1, "repeat_action_probability": 0, "preprocess": steps}
        network = {"features_extractor_class": "ImpalaCNN", "share_features_extractor": False}
        self.assertIn(TIMEOUT, self.check(task, network, norm_reward=True, clip_range_vf=0.2))
