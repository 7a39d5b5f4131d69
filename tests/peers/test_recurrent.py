"""Recurrent PPO against sb3-contrib's RecurrentPPO, in the way of test_update.py and test_cnn.py.

RecurrentPPO carries its own LSTM states from one rollout to the next.
"""

import numpy as np
import torch
from comparison import GradientComparison
from replay import LIFE, TERMINAL, TIMEOUT
from safetensors.torch import save_file
from sb3_contrib import RecurrentPPO
from stable_baselines3.common.env_util import make_vec_env
from support import PeerTest, hotloop
from test_cnn import CnnCheck, breakout
from test_deployment import play
from test_update import CARTPOLE, CONTINUOUS, MULTI_DISCRETE, PENDULUM, STEPS, UpdateCheck

SMALL = {"lstm_hidden_size": 24, "net_arch": [16]}
SHARED = {"shared_lstm": True, "enable_critic_lstm": False}
LINEAR = {"enable_critic_lstm": False}


class VectorCheck(UpdateCheck):
    def check(self, task, network, **settings):
        # Four sequences, and then two.
        more = {"policy": "MlpLstmPolicy", "policy_kwargs": network, "batch_size": 4 * STEPS}
        return super().check(task, ["general"], **more | {"n_epochs": 2} | settings)


class Vectors(VectorCheck):
    def test_the_default_policy_with_episodes_that_end_within_sequences(self):
        rollouts = self.check(CARTPOLE, {}, learning_rate=5e-4)
        self.assertEqual(set(rollouts[0].ends[1:-1].flat), {0, TERMINAL, TIMEOUT})
        self.assertIn(0, rollouts[0].ends[-1])

    def test_shared_lstm(self):
        self.check(CARTPOLE, SMALL | SHARED)

    def test_a_linear_critic(self):
        self.check(CARTPOLE, SMALL | LINEAR)

    def test_two_layers(self):
        for critic in {}, SHARED:
            self.check(CARTPOLE, SMALL | critic | {"n_lstm_layers": 2})

    def test_sequences_that_begin_within_a_rollout(self):
        rollouts = self.check(MULTI_DISCRETE, SMALL, batch_size=10, n_epochs=1)
        self.assertGreater(rollouts[0].metrics["train/clip_fraction"], 0)

    def test_no_towers_and_normalisers_with_a_time_limit_on_a_rollouts_last_step(self):
        rollouts = self.check(PENDULUM, SMALL | {"net_arch": []}, normalize={})
        self.assertEqual(set(rollouts[0].ends[-1]), {TIMEOUT})

    def test_gsde_and_value_clipping(self):
        for towers in [16], []:
            network = SMALL | {"net_arch": towers, "log_std_init": -1}
            self.check(CONTINUOUS, network, use_sde=True, clip_range_vf=0.05)


class LayerNormComparison(GradientComparison):
    # Normalising magnifies rounding: PyTorch's own gradients with this LSTM in fp32 and in fp64
    # are up to 1e-4 apart.
    gradient_limit, change_limit = 1e-3, 3e-3


class LayerNorm(VectorCheck):
    recurrent_comparison = LayerNormComparison

    def test_one_layer_two_layers_and_a_shared_one(self):
        for network in {}, {"n_lstm_layers": 2}, SHARED:
            self.check(CARTPOLE, SMALL | network | {"layer_norm": True})


class Images(CnnCheck):
    policy = "CnnLstmPolicy"

    def check(self, network, **settings):
        task, size = breakout(170, screen_size=44), {"batch_size": 48, "n_epochs": 1}
        network = network | {"features_extractor_kwargs": {"features_dim": 40}}
        ends = super().check(task, network, **size | settings)
        self.assertEqual(set(ends.flat), {0, TIMEOUT, LIFE})

    def test_one_trunk_below_two_lstms(self):
        self.check({})

    def test_two_trunks_and_stacked_frames_from_before_a_sequence(self):
        self.check(SMALL | {"share_features_extractor": False}, batch_size=16)

    def test_shared_lstm(self):
        self.check(SMALL | SHARED)

    def test_a_linear_critic(self):
        for shares in True, False:
            self.check(SMALL | LINEAR | {"share_features_extractor": shares})


class Imported(PeerTest):
    def test_hotloop_scores_a_state_dict_as_sb3_contrib_does(self):
        """Pendulum's return shows every action, and the episodes are too short for chaos."""
        short = {"max_episode_steps": 30}
        brief = {"n_envs": 1, "n_steps": 8, "batch_size": 8, "n_timesteps": 8, "env_kwargs": short}
        for network in {}, SMALL | SHARED | {"n_lstm_layers": 2}, SMALL | LINEAR:
            run, weights = (self.new_folder() / name for name in ("run", "theirs.safetensors"))
            settings = brief | {"policy": "MlpLstmPolicy", "policy_kwargs": network}
            hotloop("train", "Pendulum-v1", "--out", run, settings=settings)
            envs = make_vec_env("Pendulum-v1", 4, seed=1, env_kwargs=short)
            model = RecurrentPPO("MlpLstmPolicy", envs, policy_kwargs=network, seed=1, device="cpu")
            with torch.no_grad():
                model.policy.action_net.weight *= 300
            save_file(model.policy.state_dict(), weights)

            for start, theirs in zip(*play(model, envs, deterministic=True), strict=True):
                command = "eval", run, "--episodes", 3, "--deterministic"
                place = {"env_kwargs.state": start}
                [ours] = hotloop(*command, "--policy", weights, settings=place)
                error = abs(np.divide(ours["returns"], theirs) - 1).max()
                self.assert_within("return of their policy", error, 1e-4)
                [other] = hotloop(*command, settings=place)
                self.assertGreater(abs(other["mean_return"] / theirs - 1), 1e-3)
