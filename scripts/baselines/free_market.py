"""Environments with the spaces and the episodes' length of hotloop's `market`, and no work."""

from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecEnv

OBSERVED, ACTIONS, EPISODE_STEPS = 79, 12, 256


class FreeMarket(VecEnv):
    """Hands out observations and rewards that were drawn beforehand, a whole batch at a time."""

    def __init__(self, count: int) -> None:
        observed = spaces.Box(0, 1, (OBSERVED,), np.float32)
        super().__init__(count, observed, spaces.Discrete(ACTIONS))
        rng = np.random.default_rng(0)
        self.observations = rng.random((16, count, OBSERVED), np.float32)
        self.rewards = 0.01 * rng.standard_normal((16, count), np.float32)
        self.steps = 0

    def reset(self) -> Any:
        self.steps = 0
        return self.observations[0]

    def step_async(self, actions: Any) -> None:
        self.steps += 1

    def step_wait(self) -> Any:
        turn, ended = self.steps % len(self.rewards), self.steps % EPISODE_STEPS == 0
        infos = [
            {"terminal_observation": last, "TimeLimit.truncated": True} if ended else {}
            for last in self.observations[turn]
        ]
        return self.observations[turn], self.rewards[turn], np.full(self.num_envs, ended), infos

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [None] * self.num_envs

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        raise NotImplementedError

    def env_method(self, method_name: str, *args: Any, **kwargs: Any) -> list[Any]:
        raise NotImplementedError

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False] * self.num_envs

    def close(self) -> None:
        pass
