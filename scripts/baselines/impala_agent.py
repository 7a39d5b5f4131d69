"""IMPALA's networks (Espeholt et al., 2018) and TensorFlow's RMSProp, in PyTorch.

torch_impala.py times them, and tests/peers/test_impala.py compares hotloop with them.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import nn
from torch.nn.functional import max_pool2d, one_hot

NETWORKS = "shallow", "deep"


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.conv0 = nn.Conv2d(width, width, 3, padding=1)
        self.conv1 = nn.Conv2d(width, width, 3, padding=1)

    def forward(self, x: Any) -> Any:
        return x + self.conv1(self.conv0(x.relu()).relu_())


class Stage(nn.Module):
    def __init__(self, channels: int, width: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(channels, width, 3, padding=1)
        self.blocks = nn.Sequential(Residual(width), Residual(width))

    def forward(self, x: Any) -> Any:
        # TensorFlow's SAME pads an even side only at its far edge.
        padding = [side % 2 for side in x.shape[2:]]
        return self.blocks(max_pool2d(self.conv(x), 3, 2, padding, ceil_mode=True))


class Convolutions(nn.Module):
    """From bytes, [images][channels][height][width] in any memory format, to features."""

    def __init__(self, network: str, shape: Sequence[int], features: int) -> None:
        super().__init__()
        height, width, channels = shape
        if network == "deep":
            layers = [Stage(channels, 16), Stage(16, 32), Stage(32, 32)]
        else:
            layers = [nn.Conv2d(channels, 16, 8, 4), nn.ReLU(inplace=True), nn.Conv2d(16, 32, 4, 2)]
        self.layers = nn.Sequential(*layers)
        inputs = self.layers(torch.zeros(1, channels, height, width)).numel()
        self.dense = nn.Linear(inputs, features)

    def forward(self, images: Any) -> Any:
        device = images.device.type
        casts = torch.is_autocast_enabled(device)
        kind = torch.get_autocast_dtype(device) if casts else self.dense.weight.dtype
        maps = self.layers(images.to(kind).div_(255)).relu_()
        return self.dense(maps.permute(0, 2, 3, 1).flatten(1)).relu_()


class Agent(nn.Module):
    """`torso` gives `size` features of an observation."""

    def __init__(self, torso: Any, actions: int, size: int) -> None:
        super().__init__()
        self.torso, self.actions = torso, actions
        self.core = nn.LSTM(size + 1 + actions, size)
        # One bias is learned. The other is the constant 1 of the forget gate.
        self.core.bias_hh_l0.requires_grad_(False).zero_()[size : 2 * size] = 1
        self.policy, self.value = nn.Linear(size, actions), nn.Linear(size, 1)

    def learned(self) -> dict[str, Any]:
        return {name: tensor for name, tensor in self.named_parameters() if tensor.requires_grad}

    def first_state(self, sequences: int) -> tuple[Any, Any]:
        zeros = self.value.weight.new_zeros(1, sequences, self.core.hidden_size)
        return zeros, zeros

    def forward(
        self, observations: Any, last_rewards: Any, last_actions: Any, starts: Any, state: Any
    ) -> tuple[Any, Any, Any]:
        """Gives logits, values and the next state. The first four are [steps][sequences].

        A last action of -1 is none. `starts` marks the first observations of episodes, and stays on
        the CPU: between two of them, the LSTM is one call.
        """
        features = self.torso(observations.flatten(0, 1)).unflatten(0, starts.shape)
        chosen = one_hot(last_actions + 1, self.actions + 1)[..., 1:]
        feedback = torch.cat([last_rewards.clamp(-1, 1)[..., None], chosen], 2)
        inputs, outputs = torch.cat([features, feedback.to(features.dtype)], 2), []
        cuts = starts.any(1).nonzero().flatten().tolist()
        for begin, end in pairwise(sorted({0, *cuts, len(starts)})):
            if begin in cuts:
                goes_on = ~starts[begin, :, None].to(inputs.device)
                state = tuple(part * goes_on for part in state)
            output, state = self.core(inputs[begin:end], state)
            outputs.append(output)
        hidden = torch.cat(outputs)
        return self.policy(hidden), self.value(hidden)[..., 0], state


class RmsProp:
    """Unlike torch.optim's, its mean square starts at 1, and epsilon is inside the root."""

    def __init__(self, agent: Agent, decay: float, momentum: float, epsilon: float) -> None:
        self.weights = list(agent.learned().values())
        self.squares = [torch.ones_like(tensor) for tensor in self.weights]
        self.moves = [torch.zeros_like(tensor) for tensor in self.weights]
        self.decay, self.momentum, self.epsilon = decay, momentum, epsilon

    def step(self, learning_rate: float) -> None:
        gradients = [tensor.grad for tensor in self.weights]
        with torch.no_grad():
            torch._foreach_mul_(self.squares, self.decay)
            torch._foreach_addcmul_(self.squares, gradients, gradients, 1 - self.decay)
            roots = torch._foreach_sqrt(torch._foreach_add(self.squares, self.epsilon))
            torch._foreach_mul_(self.moves, self.momentum)
            torch._foreach_addcdiv_(self.moves, gradients, roots, learning_rate)
            torch._foreach_sub_(self.weights, self.moves)
