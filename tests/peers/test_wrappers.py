"""Atari games as a learner meets them, against Stable-Baselines3's wrappers on real ALE.

test_cnn.py and test_atari_policies.py compare logged returns and lengths with Monitor's.
"""

from collections import Counter
from functools import partial

import gymnasium as gym
import numpy as np
from ale_envs import Buttons, StochasticFrameSkip, open_game
from distributions import largest_gap
from stable_baselines3.common import atari_wrappers as sb3
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack
from support import PeerTest, hotloop

from library import Env

PONG, BREAKOUT = "PongNoFrameskip-v4", "BreakoutNoFrameskip-v4"
INVADERS, PACMAN = "SpaceInvadersNoFrameskip-v4", "MsPacmanNoFrameskip-v4"
LIMIT = "max_num_frames_per_episode"

SKIP = {"frame_skip": 4, "max_pool": True}
LIVES = {"terminal_on_life_loss": True}
WARP = {"grayscale": True, "screen_size": 84}
ATARI = SKIP | LIVES | WARP | {"fire_on_reset": True, "clip_reward": True, "frame_stack": 4}
# A step that `preprocess` leaves out would take its usual value.
NOTHING = {"noop_max": 0, "frame_skip": 1, "max_pool": False, "terminal_on_life_loss": False}
NOTHING |= {"fire_on_reset": False, "grayscale": False, "screen_size": None}
NOTHING |= {"clip_reward": False, "frame_stack": 1}


class BothFlags(gym.Wrapper):
    """A VecEnv does not tell whether a step that terminates is also truncated."""

    def step(self, action):
        *results, info = self.env.step(action)
        return *results, info | {"flags": tuple(results[2:])}


class Pair(PeerTest):
    def open_ours(self, env_id, steps, options):
        ours = Env(env_id, options | ({} if steps is None else {"preprocess": NOTHING | steps}))
        self.addCleanup(ours.close)
        return ours

    def open_both(self, env_id, steps, wrap, options):
        theirs = DummyVecEnv([lambda: BothFlags(wrap(open_game(env_id, options)))])
        if steps and "frame_stack" in steps:
            theirs = VecFrameStack(theirs, steps["frame_stack"])
        ours, space = self.open_ours(env_id, steps, options), theirs.action_space
        self.assertEqual(ours.shape, theirs.observation_space.shape)
        self.assertEqual(ours.choices, [2] * space.n if space.shape else [space.n])
        space.seed(1)
        theirs.seed(1)
        return ours, theirs

    def assert_same(self, ours, theirs, where):
        self.assertEqual(np.count_nonzero(ours != theirs), 0, f"bytes differ {where}")

    def play(self, ours, theirs, length, games=None):
        """Compares `length` random steps, or fewer if `games` end. Counts what happened."""
        self.assert_same(ours.reset(), theirs.reset()[0], "at the start")
        met = Counter()
        for step in range(length):
            action = theirs.action_space.sample()
            final, reward, terminated, truncated, following = ours.step(action)
            [observation], [paid], _, [info] = theirs.step(np.array([action]))
            where = f"at step {step}, after {dict(met)}"
            self.assertEqual((reward, terminated, truncated), (paid, *info["flags"]), where)
            self.assert_same(final, info.get("terminal_observation", observation), where)
            self.assert_same(following, observation, f"after the restart {where}")
            met["games"] += "episode" in info
            met["lives"] += terminated and "episode" not in info
            met["cuts"] += truncated
            met["rewards"] += reward != 0
            met["large rewards"] += abs(reward) > 1
            if met["games"] == games:
                break
        return met

    def check(self, env_id, steps, wrap, length, games=None, **options):
        met = self.play(*self.open_both(env_id, steps, wrap, options), length, games)
        self.assertEqual(met["games"], games or met["games"])
        return met


def atari(noop_max=0, **arguments):
    return partial(sb3.AtariWrapper, noop_max=noop_max, **arguments)


def bare(env):
    return env


class AtariWrapper(Pair):
    def test_pong(self):
        met = self.check(PONG, ATARI, atari(), 1300)
        self.assertTrue(met["games"] and met["rewards"] > 21)

    def test_breakout(self):
        for noops in 0, 1:
            met = self.check(BREAKOUT, ATARI | {"noop_max": noops}, atari(noops), 2000, 3)
            self.assertEqual(met["lives"], 3 * 4)

    def test_space_invaders(self):
        met = self.check(INVADERS, ATARI | {"noop_max": 1}, atari(1), 3000, 2)
        self.assertTrue(met["lives"] >= 4 and met["rewards"])

    def test_the_defaults_for_games_with_and_without_fire(self):
        for game in "ms_pacman", "seaquest":
            ours = Env("atari", {"game": game, "preprocess": {"noop_max": 1}})
            self.addCleanup(ours.close)
            env_id = f"{game.title().replace('_', '')}NoFrameskip-v4"
            _, theirs = self.open_both(env_id, ATARI | {"fire_on_reset": False}, atari(1), {})
            met = self.play(ours, theirs, 800)
            self.assertTrue(met["games"] and met["lives"] and met["rewards"])

    def test_other_arguments(self):
        steps = {"frame_skip": 3, "screen_size": 64, "terminal_on_life_loss": False}
        steps |= {"clip_reward": False}
        met = self.check(INVADERS, ATARI | steps | {"frame_stack": 3}, atari(**steps), 400)
        self.assertTrue(met["large rewards"])

    def test_up_to_thirty_noops(self):
        steps, counts = ATARI | {"noop_max": 30}, {}
        only = {"preprocess": NOTHING | {"noop_max": 30}}
        for seed in range(200):
            [start] = hotloop("trace", INVADERS, "--actions", "-", "--seed", seed, settings=only)
            counts[int(start["info"]["episode_frame_number"])] = seed
            if len(counts) == 30:
                break
        self.assertEqual(set(counts), set(range(1, 31)))
        ours, theirs = self.open_both(INVADERS, steps, atari(30), {})
        reset = ours.reset
        for count in 1, 2, 3, 17, 30:
            theirs.envs[0].set_wrapper_attr("override_num_noops", count)
            theirs.envs[0].set_wrapper_attr("was_real_done", True)
            ours.reset = partial(reset, counts[count])
            self.play(ours, theirs, 60)

    def test_a_time_limit_on_each_frame_of_a_skip(self):
        for key in LIMIT, "max_episode_steps":
            for frames in range(301, 305):
                met = self.check(INVADERS, ATARI, atari(), 200, 2, **{key: frames})
                self.assertEqual(met["cuts"], 2)

    def test_a_game_that_ends_just_after_a_lost_life_ends_on_the_next_step(self):
        """Stable-Baselines3 starts another at once, and never logs the one that ended."""
        theirs = atari()(open_game(BREAKOUT, {}))
        theirs.reset()
        steps = 1
        while not (results := theirs.step(0))[2]:
            steps += 1
        limit = results[4]["episode_frame_number"] + 6
        ours = self.open_ours(BREAKOUT, ATARI, {LIMIT: limit})
        first = ours.reset()
        results = [ours.step(0) for _ in range(steps + 1)]
        ends = [(False, False)] * (steps - 1) + [(True, False), (False, True)]
        self.assertEqual([step[2:4] for step in results], ends)
        self.assert_same(results[-1][4], first, "in the next game")


class EachAlone(Pair):
    def test_sticky_actions(self):
        wrap = partial(sb3.StickyActionEnv, action_repeat_probability=1)
        self.check(BREAKOUT, {"action_repeat_probability": 1}, wrap, 100)

    def test_noops(self):
        wrap = partial(sb3.NoopResetEnv, noop_max=1)
        self.check(INVADERS, {"noop_max": 1}, wrap, 300, 2, **{LIMIT: 150})

    def test_pooled_skips(self):
        for skip in 2, 4, 7:
            wrap = partial(sb3.MaxAndSkipEnv, skip=skip)
            self.check(INVADERS, SKIP | {"frame_skip": skip}, wrap, 300, 2, **{LIMIT: 299})

    def test_lives(self):
        self.assertEqual(self.check(BREAKOUT, LIVES, sb3.EpisodicLifeEnv, 2000, 1)["lives"], 4)

    def test_fire(self):
        self.check(BREAKOUT, {"fire_on_reset": True}, sb3.FireResetEnv, 200, 2, **{LIMIT: 60})

    def test_warp(self):
        self.check(PACMAN, WARP, sb3.WarpFrame, 100)
        wrap = partial(sb3.WarpFrame, width=80, height=105)
        self.check(PACMAN, WARP | {"screen_size": 80, "screen_height": 105}, wrap, 100)

    def test_clipping(self):
        self.assertTrue(
            self.check(PACMAN, {"clip_reward": True}, sb3.ClipRewardEnv, 400)["rewards"]
        )

    def test_a_stack_in_colour(self):
        self.check(INVADERS, {"frame_stack": 3}, bare, 100, 2, **{LIMIT: 40})

    def test_stochastic_skips_with_buttons(self):
        for env_id, chance in (PONG, 0), (PONG, 1), (PACMAN, 1), ("BoxingNoFrameskip-v4", 0):

            def wrap(env, chance=chance):
                return Buttons(StochasticFrameSkip(env, 4, chance))

            steps = {"frame_skip": 4, "stickprob": chance}
            self.check(env_id, steps, wrap, 300, 2, buttons=True, **{LIMIT: 502})


class Ids(Pair):
    def test_a_whole_game_of_each_kind_of_observation(self):
        for env_id, kind in ("Pong", "rgb"), ("Breakout", "grayscale"), ("Breakout", "ram"):
            options = {"obs_type": kind, "repeat_action_probability": 0}
            met = self.check(f"ALE/{env_id}-v5", None, bare, 2000, 1, **options)
            self.assertEqual(met["cuts"], 0)

    def test_ram_of_pong(self):
        self.check("ALE/Pong-v5", None, bare, 2000, 1, obs_type="ram", repeat_action_probability=0)

    def test_grey_of_many_colours(self):
        for game in "Pong", "MsPacman", "Seaquest", "Enduro":
            self.check(f"{game}NoFrameskip-v4", None, bare, 150, obs_type="grayscale")

    def test_the_full_action_space(self):
        for game in "Pong", "Skiing":
            self.check(f"{game}NoFrameskip-v4", None, bare, 300, full_action_space=True)

    def test_a_limit_on_each_frame_of_a_step(self):
        for frames in range(201, 205):
            options = {LIMIT: frames, "repeat_action_probability": 0}
            self.assertEqual(self.check("ALE/Pong-v5", None, bare, 200, 2, **options)["cuts"], 2)

    def test_actions_that_always_stick(self):
        self.check("ALE/Pong-v5", None, bare, 100, repeat_action_probability=1)


class Chances(Pair):
    """Breakout's paddle moves a fixed way for each frame of a push, which shows how long one is."""

    PUSHES, PADDLE, PACE, RIGHT, LEFT = 800, 70, 6, 2, 3

    def pushes(self, env, rests):
        """Frames of movement by the end of each push's own step, and in all."""
        env.reset()
        for _ in range(10):
            centre = place = int(env.step(0)[0][self.PADDLE])
        frames = []
        for _ in range(self.PUSHES):
            during = int(env.step(self.RIGHT if place > centre else self.LEFT)[0][self.PADDLE])
            for _ in range(rests):
                after = int(env.step(0)[0][self.PADDLE])
            frames.append([round(abs(now - place) / self.PACE) for now in (during, after)])
            place = after
        return np.transpose(frames)

    def compare(self, env_id, steps, wrap, rests):
        options = {"obs_type": "ram"}
        theirs = wrap(open_game(env_id, options))
        theirs.reset(seed=1)
        both = [self.pushes(env, rests) for env in (self.open_ours(env_id, steps, options), theirs)]
        limit = 1.95 * np.sqrt(2 / self.PUSHES)  # which chance passes once in a thousand
        gap = max(map(largest_gap, *both))
        self.assert_within(f"pushes: {env_id} {list(steps or [])}", gap, limit)

    def test_sticky_ids(self):
        self.compare("BreakoutNoFrameskip-v0", None, bare, 6)
        self.compare("ALE/Breakout-v5", None, bare, 2)

    def test_random_frameskips(self):
        self.compare("Breakout-v4", None, bare, 2)
        self.compare("Breakout-v0", None, bare, 2)

    def test_sticky_wrapper(self):
        wrap = partial(sb3.StickyActionEnv, action_repeat_probability=0.25)
        self.compare(BREAKOUT, {"action_repeat_probability": 0.25}, wrap, 6)

    def test_stickprob(self):
        wrap = partial(StochasticFrameSkip, n=4, stickprob=0.25)
        self.compare(BREAKOUT, {"frame_skip": 4, "stickprob": 0.25}, wrap, 2)
