"""What Gym Retro's Pong has and Stable-Baselines3 lacks, as wrappers for ALE."""

from typing import Any

import gymnasium as gym


class StochasticFrameSkip(gym.Wrapper):
    """Holds an action for `n` frames, of which the first may still have the action before."""

    def __init__(self, env: Any, n: int, stickprob: float) -> None:
        super().__init__(env)
        self.n, self.stickprob = n, stickprob
        self.previous: Any = None

    def reset(self, **kwargs: Any) -> Any:
        self.previous = None
        return self.env.reset(**kwargs)

    def step(self, action: Any) -> Any:
        late = self.previous is not None and self.np_random.random() < self.stickprob
        frames = [self.previous if late else action] + [action] * (self.n - 1)
        self.previous, total = action, 0.0
        for held in frames:
            observation, reward, terminated, truncated, info = self.env.step(held)
            total += reward
            if terminated or truncated:
                break
        return observation, total, terminated, truncated, info


class Buttons(gym.ActionWrapper):
    """Eight buttons, over an ALE with full_action_space. Opposite directions cancel."""

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self.action_space = gym.spaces.MultiBinary(8)
        self.numbers = {name: i for i, name in enumerate(env.unwrapped.get_action_meanings())}

    def action(self, buttons: Any) -> int:
        fire, _unused, _select, _reset, up, down, left, right = map(int, buttons)
        stick = ("UP", "", "DOWN")[1 + down - up] + ("LEFT", "", "RIGHT")[1 + right - left]
        return self.numbers.get(stick + "FIRE" * fire, self.numbers["NOOP"])
