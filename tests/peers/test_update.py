"""Iterations of PPO against Stable-Baselines3's own learn().

It is given hotloop's observations, raw rewards, actions and order of minibatches, and computes all
the rest. Each iteration starts from hotloop's weights; Adam and the normalisers carry on unaided.
"""

import os
import warnings

import gymnasium as gym
from comparison import Comparison, GradientComparison
from replay import TIMEOUT, Replay, Rollout, record
from saved_policy import SavedPolicy
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3.common.vec_env import VecMonitor, VecNormalize
from support import PeerTest

DEVICE = os.environ.get("PEER_DEVICE", "cpu")
# A GPU's fused path computes in bf16, and the device tests compare it with these.
PATHS = ["fused", "general"] if DEVICE == "cpu" else ["general"]
ITERATIONS, ENVS, STEPS = 3, 6, 40
BUDGET = ITERATIONS * ENVS * STEPS + 100  # which keeps the last of a schedule above zero

# Each epoch ends with a short minibatch, and the rate is high enough for ratios to be clipped.
BASE = {"n_steps": STEPS, "batch_size": 64, "n_epochs": 4, "learning_rate": 2e-3, "clip_range": 0.1}
BASE |= {"gamma": 0.95, "gae_lambda": 0.9, "ent_coef": 0.02, "stats_window_size": 10}

CARTPOLE = "CartPole-v1", {"max_episode_steps": 17}, gym.spaces.Discrete(2)
PENDULUM = "Pendulum-v1", {"max_episode_steps": 20}, gym.spaces.Box(-2, 2, (1,))


def probe(actions, space, **options):
    return "probe", {"actions": actions, "components": 3, "length": 7, **options}, space


DISCRETE = probe("discrete", gym.spaces.Discrete(3))
MULTI_DISCRETE = probe("multi_discrete", gym.spaces.MultiDiscrete([3, 4, 5]))
MULTI_BINARY = probe("multi_binary", gym.spaces.MultiBinary(3))
CONTINUOUS = probe("continuous", gym.spaces.Box(-1, 1, (3,)))


def masked(task):
    return task[0], task[1] | {"masked": True}, task[2]


def translate(value):
    if isinstance(value, str) and value.startswith("lin_"):
        return lambda left: left * float(value.removeprefix("lin_"))
    return value


class UpdateCheck(PeerTest):
    recurrent_comparison = GradientComparison

    def check(self, task, paths=PATHS, **settings):
        """Returns the rollouts of the last path, for a test to see that its case arose."""
        for path in (path for path in paths if path in PATHS):
            rollouts, read = self.record(task, BASE | settings, path)
            with self.subTest(path):
                self.repeat(task, BASE | settings, rollouts, read)
        return rollouts[:ITERATIONS]

    def record(self, task, settings, path):
        env_id, options, space = task
        more = {"env": env_id, "env_kwargs": options, "n_envs": ENVS, "n_timesteps": BUDGET}
        more |= {"path": path, "precision": "fp32", "seed": 3}
        # One rollout more gives the observations on which the last one ends.
        read = record(self.new_folder(), DEVICE, ITERATIONS + 1, settings | more)
        rollouts = read(Rollout, "rollout", space)
        self.assertEqual(rollouts[0].path, path)
        return rollouts, read

    def repeat(self, task, settings, rollouts, read):
        policies = read(SavedPolicy, "policy")
        env_id, options, space = task
        settings = {key: translate(value) for key, value in settings.items()}
        off = {"norm_obs": False, "norm_reward": False}
        normalize = {"gamma": settings["gamma"]} | settings.pop("normalize", off)
        monitor = VecMonitor(Replay(rollouts, space, env_id))
        rewarder = VecNormalize(monitor, **normalize | {"norm_obs": False})
        scaler = VecNormalize(rewarder, training=False, **normalize | {"norm_reward": False})
        settings |= policies[0].arguments()
        if options.get("masked"):
            del settings["use_sde"]
        warnings.filterwarnings("ignore", "You have specified a mini-batch size")
        algorithm = MaskablePPO if options.get("masked") else policies[0].algorithm()
        parts = self, rollouts, policies, scaler, rewarder
        if algorithm is RecurrentPPO:
            comparison = self.recurrent_comparison(*parts, read(SavedPolicy, "gradient"))
        else:
            comparison = Comparison(*parts)
        comparison.learn(algorithm(env=scaler, **settings), BUDGET)


class Update(UpdateCheck):
    def test_categorical_with_terminations_and_time_limits(self):
        rollouts = self.check(CARTPOLE)
        self.assertEqual(set(rollouts[0].ends.flat), {0, 1, TIMEOUT})
        self.assertGreater(rollouts[0].metrics["train/clip_fraction"], 0.01)

    def test_multi_categorical(self):
        self.check(MULTI_DISCRETE)

    def test_bernoulli(self):
        self.check(MULTI_BINARY)

    def test_gaussian(self):
        rollouts = self.check(CONTINUOUS, policy_kwargs={"log_std_init": -0.5})
        self.assertGreater(abs(rollouts[0].actions).max(), 1)

    def test_gaussian_with_a_time_limit_on_a_rollouts_last_step(self):
        rollouts = self.check(PENDULUM)
        self.assertEqual(set(rollouts[0].ends[-1]), {TIMEOUT})

    def test_gsde(self):
        sde = {"use_sde": True, "policy_kwargs": {"log_std_init": -1}}
        self.check(CONTINUOUS, **sde)
        self.check(PENDULUM, sde_sample_freq=4, **sde)

    def test_masks(self):
        for task in DISCRETE, MULTI_DISCRETE:
            rollouts = self.check(masked(task))
            self.assertEqual(set(rollouts[0].masks[..., :3].flat), {0, 1})

    def test_value_clipping(self):
        self.check(CARTPOLE, clip_range_vf=0.3, vf_coef=0.8)

    def test_schedules(self):
        self.check(CARTPOLE, learning_rate="lin_3e-3", clip_range="lin_0.2", clip_range_vf="lin_2")

    def test_target_kl(self):
        rollouts = self.check(MULTI_DISCRETE, target_kl=0.004, n_epochs=10)
        self.assertLess(rollouts[-1].metrics["train/n_updates"], 10 * ITERATIONS)

    def test_raw_advantages_and_unclipped_gradients(self):
        self.check(DISCRETE, normalize_advantage=False, max_grad_norm=1e6, ent_coef=0)

    def test_one_full_minibatch(self):
        self.check(DISCRETE, batch_size=ENVS * STEPS, n_epochs=8)

    def test_a_last_minibatch_of_one_sample(self):
        self.check(DISCRETE, batch_size=ENVS * STEPS - 1)

    def test_normalisers(self):
        self.check(CARTPOLE, normalize={})
        self.check(PENDULUM, normalize={"clip_obs": 1.2, "clip_reward": 0.3, "gamma": 0.8})
        self.check(PENDULUM, normalize={"norm_obs": False})
        self.check(CARTPOLE, normalize={"norm_reward": False, "epsilon": 0.01})

    def test_relu_and_towers_of_different_widths(self):
        kwargs = {"activation_fn": "ReLU", "net_arch": {"pi": [40, 24], "vf": [100, 72]}}
        self.check(CONTINUOUS, policy_kwargs=kwargs)

    def test_elu_and_towers_of_different_depths(self):
        kwargs = {"activation_fn": "ELU", "net_arch": {"pi": [32, 16, 8], "vf": [20]}}
        self.check(CONTINUOUS, policy_kwargs=kwargs)

    def test_silu(self):
        self.check(DISCRETE, ["general"], policy_kwargs={"activation_fn": "SiLU"})

    def test_other_activations_and_depths(self):
        for activation, towers in ("ELU", ([32, 16, 8], [20])), ("LeakyReLU", ([], [200, 30])):
            net_arch = dict(zip(("pi", "vf"), towers, strict=True))
            kwargs = {"activation_fn": activation, "net_arch": net_arch}
            self.check(DISCRETE, ["general"], policy_kwargs=kwargs)
