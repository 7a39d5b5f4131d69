"""Weights pass both ways between hotloop and Stable-Baselines3, and play the very same game."""

import json
import sys

import numpy as np
import play_atari
import torch
from safetensors.torch import save_file, save_model
from saved_policy import SavedPolicy
from support import PeerTest, hotloop, run

BRIEF = {"policy": "CnnPolicy", "n_envs": 1, "n_steps": 8, "batch_size": 8, "n_timesteps": 8}
BRIEF |= {"n_epochs": 1, "learning_rate": 1e-9, "frame_stack": 4}


def score(result):
    return result["mean_return"], result["mean_length"]


def make_lively(model):
    """New weights, centred so that what is on the screen decides, and no action always wins."""
    policy, seen = model.policy, [model.env.reset()]
    seen += [model.env.step(np.array([model.action_space.sample()]))[0] for _ in range(100)]
    with torch.no_grad():
        for tensor in policy.parameters():
            tensor += 0.01 * torch.randn_like(tensor)
        head, logits, state = policy.action_net, [], None
        hook = head.register_forward_hook(lambda _, __, outputs: logits.append(outputs))
        for observation in seen:
            _, state = policy.predict(observation, state)
        hook.remove()
        head.bias -= torch.cat(logits).mean(0)


class Policies(PeerTest):
    def check(self, settings, save):
        first, second, weights = (self.new_folder() / name for name in ("a", "b", "c.safetensors"))
        hotloop("train", settings["env"], "--out", first, settings=BRIEF | settings)
        model = play_atari.load(first)
        make_lively(model)
        save(model.policy, str(weights))

        start = "--out", second, "--init", weights
        hotloop("train", settings["env"], *start, settings=BRIEF | settings)
        ours = SavedPolicy(second / "policy.safetensors").weights
        for name, theirs in model.policy.state_dict().items():
            self.assert_within("weights after a tiny step", abs(ours[name] - theirs).max(), 1e-7)

        once = "--episodes", 1, "--deterministic"
        theirs = json.loads(run(sys.executable, play_atari.__file__, second, *once))
        self.assertGreaterEqual(len(theirs["actions"]), 4)
        self.assertNotEqual(theirs["mean_return"], 0)
        self.assertEqual(score(*hotloop("eval", second, *once)), score(theirs))
        self.assertEqual(score(*hotloop("eval", first, "--policy", weights, *once)), score(theirs))
        self.assertNotEqual(score(*hotloop("eval", first, *once)), score(theirs))

    def test_nature_from_a_file_with_one_name_for_each_tensor(self):
        wrappers = [{"AtariWrapper": {"noop_max": 0}}]
        self.check({"env": "SpaceInvadersNoFrameskip-v4", "env_wrapper": wrappers}, save_model)

    def test_lstm_that_forgets_at_each_lost_life(self):
        wrappers = [{"AtariWrapper": {"noop_max": 0, "screen_size": 44}}]
        task = {"env": "SpaceInvadersNoFrameskip-v4", "env_wrapper": wrappers}
        network = {"policy": "CnnLstmPolicy", "policy_kwargs": {"lstm_hidden_size": 48}}
        self.check(task | network, save_model)

    def test_unshared_impala_with_buttons_from_a_whole_state_dict(self):
        def save(policy, path):
            save_file({name: tensor.clone() for name, tensor in policy.state_dict().items()}, path)

        warp = {"WarpFrame": {"width": 40, "height": 52}}
        task = {"env": "MsPacmanNoFrameskip-v4", "env_kwargs": {"buttons": True}}
        task |= {"env_wrapper": [{"StochasticFrameSkip": {"n": 6, "stickprob": 0}}, warp]}
        network = {"features_extractor_class": "ImpalaCNN", "share_features_extractor": False}
        self.check(task | {"policy_kwargs": network}, save)
