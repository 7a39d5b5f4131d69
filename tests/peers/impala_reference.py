"""IMPALA in PyTorch from the paper's equations, on the agent that the baseline times."""

import re
import runpy
from collections import deque
from typing import NamedTuple

import torch
from layer_norm_lstm import LayerNormLstm
from support import BASELINES
from torch import nn
from torch.distributions import Categorical

parts = runpy.run_path(str(BASELINES / "impala_agent.py"))
Agent, Convolutions, RmsProp = parts["Agent"], parts["Convolutions"], parts["RmsProp"]

DEFAULTS = {"entropy_cost": 0.00025, "baseline_cost": 0.5, "discounting": 0.99, "epsilon": 0.1}
DEFAULTS |= {"learning_rate": 0.00048, "decay": 0.99, "momentum": 0, "reward_clipping": "abs_one"}
DEFAULTS |= {"network": "deep", "core_size": 256, "layer_norm": False}

CLIPPINGS = {
    "abs_one": lambda r: r.clamp(-1, 1),
    "soft_asymmetric": lambda r: 5 * torch.tanh(r / 5) * torch.where(r < 0, 0.3, 1.0),
}

# From the names in a policy file to the agent's.
NAMES = (
    (r"features_extractor\.(cnn|stages)", "torso.layers"),
    (r"features_extractor\.linear\.0", "torso.dense"),
    ("features_extractor", "torso"),
    ("lstm_actor", "core"),
    ("action_net", "policy"),
    ("value_net", "value"),
)


def new_agent(settings, shape, actions):
    size, layers = settings["core_size"], []
    if len(shape) == 1:
        for inputs in [shape[0], size] if settings["network"] == "deep" else shape:
            layers += [nn.Linear(inputs, size), nn.ReLU()]
    torso = nn.Sequential(*layers) if layers else Convolutions(settings["network"], shape, size)
    agent = Agent(torso, actions, size)
    if settings["layer_norm"]:
        agent.core = LayerNormLstm(agent.core, raw=1 + actions)
    return agent


def translate(weights):
    """Gives the tensors of a policy file the agent's names and layouts."""
    ours = {}
    for name, tensor in weights.items():
        for old, new in NAMES:
            name = re.sub(f"^{old}", new, name)
        ours[name] = tensor
    feedback = ours.pop("core.weight_feedback_l0").T
    ours["core.weight_ih_l0"] = torch.cat([ours["core.weight_ih_l0"], feedback], 1)
    if "torso.dense.weight" in ours:
        # The file flattens 32 channels first, and the agent last.
        dense = ours["torso.dense.weight"]
        ours["torso.dense.weight"] = dense.unflatten(1, (32, -1)).transpose(1, 2).flatten(1)
    return ours


def vtrace(rewards, discounts, values, ratios):
    """Gives v and A. `values` has one step more than the rest."""
    rhos, targets = ratios.clamp(max=1), values.clone()
    for t in reversed(range(len(rewards))):
        surprise = rhos[t] * (rewards[t] + discounts[t] * values[t + 1] - values[t])
        trace = discounts[t] * rhos[t] * (targets[t + 1] - values[t + 1])
        targets[t] = values[t] + surprise + trace
    return targets[:-1], rhos * (rewards + discounts * targets[1:] - values[:-1])


class Unroll(NamedTuple):
    """One actor's. The first four have T + 1 steps, and tell what led to each observation."""

    observations: torch.Tensor
    rewards: torch.Tensor
    actions: torch.Tensor
    starts: torch.Tensor
    log_probs: torch.Tensor  # of the T actions, under the weights that played
    hidden: torch.Tensor
    cell: torch.Tensor


class Reference:
    def __init__(self, settings, shape, actions, frames_per_step):
        self.settings = s = DEFAULTS | settings
        self.agent = new_agent(s, shape, actions)
        self.optimiser = RmsProp(self.agent, s["decay"], s["momentum"], s["epsilon"])
        self.state = self.agent.first_state(s["num_actors"])
        self.batch_frames = s["batch_size"] * s["unroll_length"] * frames_per_step
        self.waiting, self.updates = deque(), 0

    def load(self, weights):
        self.agent.load_state_dict(weights | {"core.bias_hh_l0": self.agent.core.bias_hh_l0})

    @torch.no_grad()
    def play(self, *steps):
        """Takes the first four parts of every actor's Unroll. Gives them whole, and the values."""
        before = self.state
        logits, values, self.state = self.agent(*(part[:-1] for part in steps), before)
        log_probs = Categorical(logits=logits).log_prob(steps[2][1:])
        return Unroll(*steps, log_probs, *before), values

    def receive(self, unrolls):
        self.waiting += map(Unroll._make, zip(*(part.unbind(1) for part in unrolls), strict=True))

    def update(self):
        """Learns from the oldest batch. Gives hotloop's metrics, the rate and the ratios."""
        s = self.settings
        oldest = [self.waiting.popleft() for _ in range(s["batch_size"])]
        batch = Unroll(*(torch.stack(part, 1) for part in zip(*oldest, strict=True)))
        logits, values, _ = self.agent(*batch[:4], (batch.hidden, batch.cell))
        policy = Categorical(logits=logits[:-1])
        log_probs, entropies = policy.log_prob(batch.actions[1:]), policy.entropy()
        with torch.no_grad():
            ratios = (log_probs - batch.log_probs).exp()
            rewards = CLIPPINGS[s["reward_clipping"]](batch.rewards[1:])
            discounts = s["discounting"] * ~batch.starts[1:]
            targets, advantages = vtrace(rewards, discounts, values, ratios)
        policy_losses, misses = -advantages * log_probs, (targets - values[:-1]).square() / 2
        loss = (policy_losses + s["baseline_cost"] * misses - s["entropy_cost"] * entropies).sum()
        self.agent.zero_grad()
        loss.backward()

        left = max(0, 1 - self.updates * self.batch_frames / s["total_environment_frames"])
        self.optimiser.step(s["learning_rate"] * left)
        self.updates += 1
        terms = {"total_loss": loss, "train/policy_gradient_loss": policy_losses}
        terms |= {"train/baseline_loss": misses, "train/entropy": entropies}
        terms |= {"train/rho": ratios.clamp(max=1)}
        metrics = {name: term.mean().item() for name, term in terms.items()}
        return metrics, s["learning_rate"] * left, ratios
