"""Turns a policy file into Stable-Baselines3's terms, from nothing but the file."""

import json

import torch
from safetensors import safe_open

torch.set_num_threads(1)


class SavedPolicy:
    def __init__(self, path):
        with safe_open(path, "pt") as file:
            self.metadata = file.metadata()
            self.weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        names = [name for name in self.weights if name.startswith("obs_rms.")]
        self.obs_rms = {name.split(".")[1]: self.weights.pop(name).numpy() for name in names}

    def entry(self, key):
        return json.loads(self.metadata[key])

    def arguments(self):
        network = self.entry("network")
        activation = getattr(torch.nn, network["activation_fn"])
        kwargs = {"net_arch": network["net_arch"], "activation_fn": activation}
        return {
            "policy": network["policy"],
            "use_sde": network["use_sde"],
            "policy_kwargs": kwargs,
            "device": "cpu",
        }
