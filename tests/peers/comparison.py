"""Holds Stable-Baselines3's learn() to recorded actions and minibatches, and compares the rest."""

from unittest import mock

import numpy as np
import torch
from sb3_contrib import RecurrentPPO
from stable_baselines3.common.callbacks import BaseCallback


def distance(found, expected):
    found, expected = (np.asarray(x, np.float64).ravel() for x in (found, expected))
    return np.linalg.norm(found - expected) / max(np.linalg.norm(expected), 1e-30)


class Comparison(BaseCallback):
    """Stands between learn()'s steps. `scaler` normalises observations and `rewarder` rewards."""

    rollout_limit, change_limit, metric_limit = 1e-5, 1e-3, 1e-3

    def __init__(self, test, rollouts, policies, scaler, rewarder):
        super().__init__()
        self.test, self.rollouts, self.policies = test, rollouts, policies
        self.scaler, self.rewarder, self.done = scaler, rewarder, 0
        self.episodes = {}  # of each environment

    def learn(self, model, budget):
        """Of the last rollout it takes only the policy and the first step."""
        if isinstance(model, RecurrentPPO):
            self.deal_sequences(model)
        with mock.patch("numpy.random.permutation", lambda _: next(self.orders)):
            model.learn(budget, self, log_interval=None)
        self.test.assertEqual(self.done, len(self.rollouts) - 1)

    def deal_sequences(self, model):
        """Gives RecurrentPPO hotloop's minibatches, which it splits and pads in its own way."""
        buffer, length = model.rollout_buffer, min(model.batch_size, model.n_steps)
        deal, take = buffer.get, buffer._get_samples
        firsts = (np.arange(model.n_envs * model.n_steps) % length == 0)[:, None]

        def get(size):
            order = next(self.orders)
            hands = iter(np.split(order, range(size, len(order), size)))
            buffer._get_samples = lambda *_: take(next(hands), firsts)
            return deal(size)

        buffer.get = get

    def _on_rollout_start(self):
        if self.done:
            self.compare_update()
        self.model.policy.load_state_dict(self.policies[self.done].weights, strict=True)
        if self.scaler.norm_obs:
            first = self.rollouts[self.done].observations[0]
            self.model._last_obs = self.scaler.normalize_obs(first)
        self.actions = iter(torch.tensor(self.rollouts[self.done].actions))
        self.model.policy.action_dist.sample = lambda: next(self.actions)
        self.orders = iter(self.rollouts[self.done].orders)

    def latest_episodes(self):
        """Each environment has a share of hotloop's window. Until all are full, they are equal."""
        size = self.model.ep_info_buffer.maxlen
        sources = min(size, self.model.n_envs)
        played = [self.episodes.get(env, []) for env in range(sources)]
        shares = [len(range(env, size, sources)) for env in range(sources)]
        if any(len(own) < share for own, share in zip(played, shares, strict=True)):
            shares = [min(map(len, played))] * sources
        return [one for own, n in zip(played, shares, strict=True) for one in own[::-1][:n]]

    def _on_step(self):
        for env, info in enumerate(self.locals["infos"]):
            if "episode" in info:
                self.episodes.setdefault(env, []).append(info["episode"])
        return self.done < len(self.rollouts) - 1

    def _on_rollout_end(self):
        for name in "log_probs", "values", "advantages", "returns":
            ours = getattr(self.rollouts[self.done], name)
            error = distance(ours, getattr(self.model.rollout_buffer, name))
            where = f"in rollout {self.done}"
            self.test.assert_within(f"rollout: {name}", error, self.rollout_limit, where)
        self.done += 1

    def compare_update(self):
        check, where = self.test.assert_within, f"after rollout {self.done - 1}"
        before, after = self.policies[self.done - 1 : self.done + 1]
        rollout = self.rollouts[self.done - 1]
        for name, theirs in self.model.policy.state_dict().items():
            old = before.weights[name]
            error = distance(after.weights[name] - old, theirs - old)
            check("change of a tensor", error, self.change_limit, f"{where}: {name}")

        metrics = dict(self.logger.name_to_value)
        for name, key in ("rew", "r"), ("len", "l"):
            window = [episode[key] for episode in self.latest_episodes()]
            metrics[f"rollout/ep_{name}_mean"] = np.mean(window) if window else None
        self.test.assertEqual(set(rollout.metrics), set(metrics))
        for name, theirs in metrics.items():
            if theirs is None:
                self.test.assertIsNone(rollout.metrics[name], f"{name} {where}")
                continue
            error = abs(rollout.metrics[name] - theirs) / (abs(theirs) + 0.01)
            check(name, error, self.metric_limit, where)

        # hotloop merges observations between rollouts, where VecNormalize would at each step.
        if self.scaler.norm_obs:
            self.scaler.obs_rms.update(np.concatenate(rollout.observations, dtype=np.float64))
            for name, ours in after.obs_rms.items():
                check(f"obs_rms.{name}", distance(ours, getattr(self.scaler.obs_rms, name)), 1e-6)
        if self.rewarder.norm_reward:
            theirs = self.rewarder.ret_rms
            ours = after.entry("normaliser")["returns"]
            ratios = np.divide(ours, [theirs.mean, theirs.var, theirs.count])
            check("ret_rms", max(abs(ratios - 1)), 1e-6, where)


class GradientComparison(Comparison):
    """Also compares the gradient of each iteration's first minibatch."""

    gradient_limit = 1e-4

    def __init__(self, test, rollouts, policies, scaler, rewarder, gradients):
        super().__init__(test, rollouts, policies, scaler, rewarder)
        self.gradients, self.compared = gradients, 0

    def learn(self, model, budget):
        clip = torch.nn.utils.clip_grad_norm_

        def compare_and_clip(*arguments):
            if self.compared < self.done:
                self.compare_gradient()
            return clip(*arguments)

        with mock.patch("torch.nn.utils.clip_grad_norm_", compare_and_clip):
            super().learn(model, budget)
        self.test.assertEqual(self.compared, self.done)

    def compare_gradient(self):
        ours = self.gradients[self.compared].weights
        for name, theirs in self.model.policy.named_parameters():
            where = f"after rollout {self.compared}: {name}"
            error = distance(ours[name], theirs.grad)
            self.test.assert_within("first gradient", error, self.gradient_limit, where)
        self.compared += 1
