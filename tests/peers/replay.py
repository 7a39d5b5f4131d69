"""Lets Stable-Baselines3 live through the rollouts that peer-record saved."""

import json
import os

import gymnasium as gym
import numpy as np
from safetensors import safe_open
from stable_baselines3.common.vec_env import VecEnv
from support import assignments, run

TERMINAL, TIMEOUT, LIFE = 1, 2, 3  # DoneKind, in kernels/rl/env_batch.h


class Rollout:
    """Arrays are [steps][envs]. kernels/rl/samples.h gives the layout of a record."""

    def __init__(self, path, space):
        with safe_open(path, "np") as file:
            facts = json.loads(file.metadata()["facts"])
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        records, self.rewards, self.ends = (tensors[n] for n in ("records", "rewards", "ends"))
        self.frames = tensors.get("frames")  # IMPALA's images; see kernels/rl/frame_buffer.h
        self.metrics, self.path = facts["metrics"], facts["path"]
        self.observations = records[..., : facts["inputs"]]
        begin = facts["words"]
        end = begin + (space.shape[0] if space.shape else 1)
        self.masks = records[..., facts["mask"] : begin].view(np.uint8)
        self.actions = records[..., begin:end]
        if not isinstance(space, gym.spaces.Box):
            kind = np.float32 if isinstance(space, gym.spaces.MultiBinary) else np.int64
            self.actions = self.actions.view(np.int32).astype(kind)
        self.actions = self.actions.reshape(*self.ends.shape, *space.shape)
        self.log_probs, self.values, self.advantages = np.moveaxis(
            records[..., end : end + 3], 2, 0
        )
        if "order" in tensors:
            self.returns, order = tensors["returns"], tensors["order"]
            # Stable-Baselines3 numbers samples environment by environment.
            steps, envs = self.ends.shape
            self.orders = order % envs * steps + order // envs


def record(folder, device, count, settings):
    """Trains for `count` iterations. Returns a function that reads one kind of their files."""
    run(os.environ["PEER_RECORD"], folder, device, count, *assignments(settings))

    def read(kind, stem, *arguments, count=count):
        return [kind(folder / f"{stem}-{i}.safetensors", *arguments) for i in range(count)]

    return read


class Replay(VecEnv):
    """hotloop keeps no observation from the end of an episode, so Gymnasium supplies those."""

    render_mode = None

    def __init__(self, rollouts, action_space, env_id):
        for name in "observations", "masks", "actions", "rewards", "ends":
            setattr(self, name, np.concatenate([getattr(rollout, name) for rollout in rollouts]))
        self.env_id, self.now = env_id, 0
        _, envs, inputs = self.observations.shape
        super().__init__(envs, gym.spaces.Box(-np.inf, np.inf, (inputs,)), action_space)

    def observation_after(self, observation, action):
        env = gym.make(self.env_id).unwrapped
        env.reset()
        env.state = observation.astype(float)
        if self.env_id == "Pendulum-v1":
            env.state = np.array([np.arctan2(observation[1], observation[0]), observation[2]])
        return env.step(action)[0]

    def reset(self):
        return self.observations[self.now].copy()

    def step_async(self, actions):
        self.played = actions

    def step_wait(self):
        now, self.now = self.now, self.now + 1
        infos = [{"TimeLimit.truncated": end == TIMEOUT} for end in self.ends[now]]
        for i in np.flatnonzero(self.ends[now] == TIMEOUT):
            final = self.observation_after(self.observations[now, i], self.played[i])
            infos[i]["terminal_observation"] = final
        return self.reset(), self.rewards[now].copy(), self.ends[now] != 0, infos

    def env_method(self, name, *args, **kwargs):
        assert name == "action_masks"
        choices = gym.spaces.flatdim(self.action_space)
        return list(self.masks[self.now, :, :choices] != 0)

    def get_attr(self, name, indices=None):
        return [None] * self.num_envs

    def env_is_wrapped(self, wrapper_class, indices=None):
        return [False] * self.num_envs

    def set_attr(self, name, value, indices=None):
        raise AttributeError(name)

    def close(self):
        pass
