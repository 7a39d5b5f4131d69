"""An evolved policy's file is enough for PyTorch to give the same outputs and the same episode."""

import json
import os

import numpy as np
from saved_brain import SavedBrain
from support import PeerTest, hotloop, run

PENDULUM, ACROBOT = {"env": "Pendulum-v1"}, {"env": "Acrobot-v1"}
SCALED = {"normalize_input": True, "normalize_input_target": 2}
SPARSE = {"v_mask": "logarithmic", "v_mask_param": 8, "t_mask": "random", "t_mask_param": 0.7}
# The gem of this level is near enough for a short evolution to find.
LEVEL = {"distribution_mode": "easy", "start_level": 38, "num_levels": 1}


def heist(**options):
    return {"env": "heist", "env_kwargs": options}


class Brains(PeerTest):
    def train(self, task, brain, gene_range=0.5, generations=2):
        folder = self.new_folder()
        settings = task | {
            "brain": brain,
            "number_generations": generations,
            "optimizer": {"mu": 8, "lambda_": 24, "initial_gene_range": gene_range, "mutpb": 0},
            "episode_runner": {"max_steps_per_run": 24},
        }
        hotloop("train", "--out", folder, settings=settings)
        return folder

    def check(self, task, brain, gene_range=0.5):
        folder = self.train(task, brain, gene_range)
        starts, *steps = map(json.loads, run(os.environ["PEER_THINK"], folder).splitlines())
        theirs = SavedBrain(folder / "policy.safetensors", starts)
        expected = np.array([theirs(step["observation"]) for step in steps])
        ours = np.array([step["outputs"] for step in steps])
        self.assertGreater(np.ptp(ours, axis=0).max(), 1e-3, "the outputs hardly move")
        self.assert_within(f"outputs of {brain['type']}", abs(ours - expected).max(), 2e-5, brain)

    def test_ctrnn(self):
        ctrnn = {"type": "CTRNN", "number_neurons": 12}
        self.check(PENDULUM, ctrnn | SCALED | {"optimize_state_boundaries": "per_neuron"})
        self.check(heist(screen_size=16), ctrnn | SPARSE | {"neuron_activation": "relu"})
        learned = {"v_mask": "learned", "v_mask_param": 40, "w_mask": "learned", "w_mask_param": 75}
        self.check(ACROBOT, ctrnn | learned | {"optimize_state_boundaries": "legacy"})
        unusual = {
            "use_bias": False,
            "optimize_y0": True,
            "neuron_activation_inplace": True,
            "set_principle_diagonal_elements_of_W_negative": True,
            "optimize_state_boundaries": "fixed",
            "clipping_range_min": -0.2,
            "clipping_range_max": 1,
        }
        self.check({"env": "CartPole-v1"}, ctrnn | SCALED | unusual)

    def test_cnn_ctrnn(self):
        self.check(heist(), {"type": "CNN_CTRNN", "ctrnn_conf": SPARSE})
        first = {"conv_size1": 4, "conv_feat1": 7, "conv_stride1": 2, "maxp_size1": 3}
        second = {"conv_size2": 2, "conv_feat2": 3, "conv_stride2": 3, "maxp_size2": 2}
        brain = {"cnn_conf": first | second | {"maxp_stride1": 1, "maxp_stride2": 2}}
        brain |= {"type": "CNN_CTRNN", "ctrnn_conf": SCALED}
        self.check(heist(screen_size=45, use_backgrounds=True), brain)

    def test_feed_forward(self):
        self.check(PENDULUM, SCALED | {"type": "FeedForward_NumPy", "hidden_layers": [9, 5]})
        relu = {"type": "FeedForward_PyTorch", "non_linearity": "relu", "use_bias": False}
        self.check(ACROBOT, SCALED | relu)

    def test_lstm(self):
        self.check(ACROBOT, SCALED | {"type": "LSTM_PyTorch", "lstm_num_layers": 3})
        self.check(heist(screen_size=8), {"type": "LSTM_NumPy", "use_bias": False}, 0.2)

    def test_concatenated_lstm(self):
        front = SCALED | {"hidden_layers": [7, 6], "non_linearity": "relu"}
        brain = {"type": "ConcatenatedBrain_LSTM", "lstm": {"lstm_num_layers": 2}}
        self.check(ACROBOT, brain | {"feed_forward_front": front})
        self.check(PENDULUM, brain | {"feed_forward_back": {"hidden_layers": [5, 4]}})

    def test_heist_episode(self):
        ctrnn = SCALED | {"delta_t": 1, "neuron_activation_inplace": True}
        folder = self.train(heist(**LEVEL), {"type": "CNN_CTRNN", "ctrnn_conf": ctrnn}, 1, 6)
        [ours] = hotloop("eval", folder, "--episodes", 1)
        brain, frames = SavedBrain(folder / "policy.safetensors"), folder / "frames.npy"
        actions = ""
        for _ in range(26):
            command = "trace", "heist", "--actions", "-", "--frames", frames
            lines = hotloop(*command, settings=LEVEL, text=actions)
            if lines[-1]["terminated"]:
                break
            actions += f"{brain(np.load(frames)[-1]).argmax()}\n"
        print(f"heist: {ours['mean_return']} after the actions {actions.split()}")
        self.assertGreater(ours["mean_return"], 0)
        self.assertEqual(ours["returns"], [sum(line["reward"] for line in lines)])
        self.assertEqual(ours["lengths"], [len(lines) - 1])
