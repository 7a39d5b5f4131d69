"""Real ALE inside Stable-Baselines3's wrappers, from hotloop's settings."""

import os
import runpy
import sys

import ale_py
import cv2
import gymnasium as gym
from stable_baselines3.common import atari_wrappers as sb3
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack
from support import BASELINES

retro = runpy.run_path(str(BASELINES / "retro_wrappers.py"))
Buttons, StochasticFrameSkip = retro["Buttons"], retro["StochasticFrameSkip"]

ALE_KEYS = "game", "obs_type", "frameskip", "repeat_action_probability", "full_action_space"
ALE_KEYS += ("max_num_frames_per_episode",)

os.environ["VIRTUAL_ENV"] = sys.prefix  # where hotloop then finds the same ROMs
ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)
cv2.setNumThreads(1)


class FreshGames(gym.Wrapper):
    """Only a reset with a seed forgets the RAM of the last game, as hotloop's always does."""

    def __init__(self, env):
        super().__init__(env)
        self.games = 0

    def reset(self, *, seed=None, options=None):
        self.games += 1
        seed = int(self.np_random.integers(1 << 31)) if seed is None else seed
        return self.env.reset(seed=seed, options=options)


def open_game(env_id, options):
    """`options` are hotloop's env_kwargs. With `buttons`, it is for Buttons to wrap."""
    kwargs = {key: options[key] for key in ALE_KEYS if options.get(key) is not None}
    if isinstance(kwargs.get("frameskip"), list):
        kwargs["frameskip"] = tuple(kwargs["frameskip"])
    if options.get("buttons"):
        kwargs["full_action_space"] = True
    env = ale_py.AtariEnv(**kwargs) if env_id == "atari" else gym.make(env_id, **kwargs)
    if options.get("max_episode_steps"):
        env = gym.wrappers.TimeLimit(env, options["max_episode_steps"])
    return Monitor(FreshGames(env))


def wrap_moves(env, steps):
    if steps["action_repeat_probability"]:
        env = sb3.StickyActionEnv(env, steps["action_repeat_probability"])
    if steps["noop_max"]:
        env = sb3.NoopResetEnv(env, steps["noop_max"])
    if steps["max_pool"] and steps["frame_skip"] > 1:
        if steps["stickprob"]:
            raise ValueError("no wrapper has both max_pool and stickprob")
        env = sb3.MaxAndSkipEnv(env, steps["frame_skip"])
    else:
        env = StochasticFrameSkip(env, steps["frame_skip"], steps["stickprob"])
    if steps["terminal_on_life_loss"]:
        env = sb3.EpisodicLifeEnv(env)
    if steps["fire_on_reset"]:
        env = sb3.FireResetEnv(env)
    return sb3.ClipRewardEnv(env) if steps["clip_reward"] else env


def wrap_pictures(env, steps):
    shape, size = env.observation_space.shape, steps["screen_size"]
    if len(shape) == 1:
        return env
    height, width = steps["screen_height"] or size or shape[0], size or shape[1]
    if steps["grayscale"] and len(shape) == 3:
        return sb3.WarpFrame(env, width, height)
    env = gym.wrappers.ResizeObservation(env, (height, width))
    return env if len(shape) == 3 else gym.wrappers.ReshapeObservation(env, (height, width, 1))


def open_for_policy(saved, options, count=1):
    """The games that a SavedPolicy was trained on. Its file has all but `options`."""
    steps = saved.entry("wrappers")

    def make():
        env = wrap_pictures(wrap_moves(open_game(saved.metadata["env"], options), steps), steps)
        return Buttons(env) if saved.entry("action_space")["type"] == "MultiBinary" else env

    return VecFrameStack(DummyVecEnv([make] * count), steps["frame_stack"])
