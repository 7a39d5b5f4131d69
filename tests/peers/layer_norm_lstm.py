"""The layer-normalised LSTM of Ba et al. (2016), with the names that it has in a policy file.

Give `LayerNormPolicy` to sb3-contrib's RecurrentPPO for a file whose network has `layer_norm`.
"""

import torch
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from torch import nn
from torch.nn.functional import layer_norm, linear


def normalise(x, gains, shifts=None):
    return layer_norm(x, gains.shape, gains, shifts, eps=1e-5)


class LayerNormLstm(nn.Module):
    """Takes the place of an nn.LSTM, whose tensors it keeps. The last `raw` inputs are added to
    the gates without being normalised."""

    def __init__(self, plain, raw=0):
        super().__init__()
        self.input_size, self.hidden_size = plain.input_size, plain.hidden_size
        self.num_layers, self.raw = plain.num_layers, raw
        for name, tensor in plain.named_parameters():
            self.register_parameter(name, tensor)
        ones = torch.ones(self.hidden_size)
        more = {"gain_ih": ones.repeat(4), "gain_hh": ones.repeat(4)}
        more |= {"gain_cell": ones, "bias_cell": 0 * ones}
        for layer in range(self.num_layers):
            for name, tensor in more.items():
                self.register_parameter(f"{name}_l{layer}", nn.Parameter(tensor.clone()))

    def step(self, layer, x, hidden, cell):
        def own(name):
            return getattr(self, f"{name}_l{layer}")

        weights, cut = own("weight_ih"), x.shape[1] - (0 if layer else self.raw)
        gates = normalise(linear(x[:, :cut], weights[:, :cut]), own("gain_ih"), own("bias_ih"))
        gates = gates + normalise(linear(hidden, own("weight_hh")), own("gain_hh"), own("bias_hh"))
        admit, keep, candidate, show = (gates + linear(x[:, cut:], weights[:, cut:])).chunk(4, 1)
        cell = keep.sigmoid() * cell + admit.sigmoid() * candidate.tanh()
        return show.sigmoid() * normalise(cell, own("gain_cell"), own("bias_cell")).tanh(), cell

    def forward(self, inputs, state):
        hiddens, cells = map(list, state)
        outputs = []
        for x in inputs:
            for layer in range(self.num_layers):
                hiddens[layer], cells[layer] = self.step(layer, x, hiddens[layer], cells[layer])
                x = hiddens[layer]
            outputs.append(x)
        return torch.stack(outputs), (torch.stack(hiddens), torch.stack(cells))


class LayerNormPolicy(RecurrentActorCriticPolicy):
    def __init__(self, observation_space, action_space, lr_schedule, **kwargs):
        super().__init__(observation_space, action_space, lr_schedule, **kwargs)
        self.lstm_actor = LayerNormLstm(self.lstm_actor)
        if self.lstm_critic is not None:
            self.lstm_critic = LayerNormLstm(self.lstm_critic)
        self.optimizer = self.optimizer_class(
            self.parameters(), lr=lr_schedule(1), **self.optimizer_kwargs
        )
