"""hotloop's ImpalaCNN in PyTorch, with the names that its tensors have in a policy file.

Give it to Stable-Baselines3 as `policy_kwargs={"features_extractor_class": ImpalaCNN}`.
"""

from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import nn

WIDTHS = 16, 32, 32


class Block(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.conv0 = nn.Conv2d(width, width, 3, padding=1)
        self.conv1 = nn.Conv2d(width, width, 3, padding=1)

    def forward(self, x):
        return x + self.conv1(self.conv0(x.relu()).relu())


class Stage(nn.Module):
    def __init__(self, channels, width):
        super().__init__()
        self.conv = nn.Conv2d(channels, width, 3, padding=1)
        self.pool = nn.MaxPool2d(3, stride=2, padding=1)
        self.blocks = nn.Sequential(Block(width), Block(width))

    def forward(self, x):
        return self.blocks(self.pool(self.conv(x)))


class ImpalaCNN(BaseFeaturesExtractor):
    def __init__(self, observation_space, features_dim=256):
        super().__init__(observation_space, features_dim)
        channels, height, width = observation_space.shape
        self.stages = nn.Sequential(*map(Stage, (channels, *WIDTHS), WIDTHS))
        # Each stage halves both sides, rounding up.
        inputs = WIDTHS[-1] * ((height + 7) // 8) * ((width + 7) // 8)
        self.linear = nn.Sequential(nn.Linear(inputs, features_dim), nn.ReLU())

    def forward(self, images):
        return self.linear(self.stages(images).relu().flatten(1))
