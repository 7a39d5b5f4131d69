"""Rebuilds an evolved brain from torch.nn's parts, from nothing but its policy file."""

import math

import numpy as np
import torch
from saved_policy import SavedPolicy
from torch import nn

ACTIVATIONS = {"relu": nn.ReLU, "tanh": nn.Tanh}


class SavedBrain:
    """In double precision, for one episode. `starts` is each LSTM layer's [unit][hidden, cell]."""

    def __init__(self, path, starts=()):
        self.file = SavedPolicy(path)
        self.genes = self.file.weights["genome"].double()
        self.starts = torch.tensor(starts, dtype=torch.float64)
        self.shape = self.file.entry("observation_space")["shape"]
        self.divisor = self.file.entry("preprocessing")["divide_by"]
        space = self.file.entry("action_space")
        outputs = space["n"] if space["type"] == "Discrete" else len(space["low"])

        # Each of these appends to `stages`, and leaves its output's size in `width`.
        self.stages, self.width = [], math.prod(self.shape)
        conf = self.file.entry("network")
        if conf["type"] == "CNN_CTRNN":
            self.add_cnn(conf["cnn_conf"])
            conf = conf["ctrnn_conf"]
        if conf["type"] == "CTRNN":
            self.add_ctrnn(conf, outputs)
        elif conf["type"].startswith("FeedForward"):
            self.add_feed_forward(conf, outputs)
        elif conf["type"].startswith("LSTM"):
            self.add_lstm(conf, outputs)
        else:
            front, back = conf["feed_forward_front"], conf["feed_forward_back"]
            if front:
                self.add_feed_forward(front, front["hidden_layers"][-1])
            self.add_lstm(conf["lstm"], back["hidden_layers"][0] if back else outputs)
            if back:
                self.add_feed_forward(back, outputs)
        assert len(self.genes) == 0

    @torch.no_grad()
    def __call__(self, observation):
        x = torch.tensor(np.ravel(observation), dtype=torch.float64) / self.divisor
        for stage in self.stages:
            x = stage(x)
        return x.numpy()

    def take(self, count):
        taken, self.genes = self.genes[:count], self.genes[count:]
        return taken

    def fill(self, parameters):
        for parameter in parameters:
            parameter.data = self.take(parameter.numel()).reshape(parameter.shape)

    def add_scaling(self, conf, signed=False):
        if not conf["normalize_input"] or conf["type"] == "FeedForward_NumPy":
            return
        bounds = self.file.entry("preprocessing")["bounds"]
        if self.divisor == 255:
            bounds = dict.fromkeys(range(self.width), (0, 1))
        where = [int(index) for index in bounds]
        low, high = torch.tensor(list(bounds.values()), dtype=torch.float64).T

        def scale(x):
            share = (x[where] - low) / (high - low)
            x[where] = (2 * share - 1 if signed else share) * conf["normalize_input_target"]
            return x

        self.stages.append(scale)

    def add_cnn(self, conf):
        parts, channels = [], self.shape[2]
        for j, activation in (1, nn.ReLU), (2, nn.Sigmoid):
            features, size, stride = (conf[f"conv_{key}{j}"] for key in ("feat", "size", "stride"))
            parts += [nn.Conv2d(channels, features, size, stride, bias=False), activation()]
            parts += [nn.MaxPool2d(conf[f"maxp_size{j}"], conf[f"maxp_stride{j}"])]
            channels = features
        cnn = nn.Sequential(*parts)
        self.fill(cnn.parameters())
        self.stages.append(lambda x: cnn(x.reshape(self.shape).permute(2, 0, 1)).flatten())
        self.width = len(self.stages[-1](torch.zeros(self.width, dtype=torch.float64)))

    def add_feed_forward(self, conf, outputs):
        self.add_scaling(conf)
        layers = []
        for width in [*conf["hidden_layers"], outputs]:
            layers.append(nn.Linear(self.width, width, bias=conf["use_bias"]))
            self.stages += [layers[-1], ACTIVATIONS[conf["non_linearity"]]()]
            self.width = width
        self.fill(layer.weight for layer in layers)
        self.fill(layer.bias for layer in layers if conf["use_bias"])

    def add_lstm(self, conf, width):
        self.add_scaling(conf)
        lstm = nn.LSTM(self.width, width, conf["lstm_num_layers"], bias=conf["use_bias"])
        self.fill(lstm.parameters())
        state = self.starts[..., 0], self.starts[..., 1]

        def step(x):
            nonlocal state
            output, state = lstm(x[None], state)
            return output[0]

        self.stages.append(step)
        self.width = width

    def masked(self, conf, letter, columns, bias=False):
        dense = torch.ones(conf["number_neurons"], columns)
        mask = self.file.weights.get(f"{letter}_mask", dense).bool()
        mask = nn.functional.pad(mask, (0, int(bias)), value=True)
        matrix = torch.zeros(mask.shape, dtype=torch.float64)
        matrix[mask] = self.take(int(mask.sum()))
        if conf[f"{letter}_mask"] == "learned":
            least = np.percentile(matrix.abs(), conf[f"{letter}_mask_param"], method="higher")
            matrix[matrix.abs() < least] = 0
        return matrix

    def add_ctrnn(self, conf, outputs):
        self.add_scaling(conf, signed=True)
        n, bounds = conf["number_neurons"], conf["optimize_state_boundaries"]
        v = self.masked(conf, "v", self.width, conf["use_bias"])
        w, t = self.masked(conf, "w", n), self.masked(conf, "t", outputs)
        if conf["set_principle_diagonal_elements_of_W_negative"]:
            w.diagonal().abs_().neg_()
        y = self.take(n) if conf["optimize_y0"] else torch.zeros(n, dtype=torch.float64)
        low, high = conf["clipping_range_min"], conf["clipping_range_max"]
        if bounds != "fixed":
            sides = self.take(2 if bounds == "global" else 2 * n).abs().reshape(2, -1)
            sides = sides.amin(1) if bounds == "legacy" else sides
            low, high = -sides[0], sides[1]
        fire = ACTIVATIONS[conf["neuron_activation"]]()

        def step(x):
            nonlocal y
            drive = w @ fire(y) + v @ nn.functional.pad(x, (0, int(conf["use_bias"])), value=1)
            y = fire(y) if conf["neuron_activation_inplace"] else y
            y = torch.clamp(y + conf["delta_t"] * drive, low, high)
            return torch.tanh(y @ t)

        self.stages.append(step)
