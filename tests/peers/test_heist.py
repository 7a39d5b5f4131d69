"""Heist against procgen: its recorded episodes, and the package itself."""

import json
import os
import struct
import unittest
from pathlib import Path

import numpy as np
from support import PeerTest, assignments, run

MODES = "easy", "hard", "memory"
LEVELS = int(os.environ.get("HEIST_LEVELS", "60"))


def trace(mode, level, actions, *flags, **options):
    """x, y, reward and done, after the reset and after each action."""
    options |= {"distribution_mode": mode, "start_level": level, "num_levels": 1}
    command = [os.environ["HOTLOOP"], "trace", "heist", *assignments(options), "--actions", "-"]
    device = ["--device", os.environ.get("PEER_DEVICE", "cpu"), "--threads", 1]
    printed = run(*command, *device, *flags, text="".join(f"{action}\n" for action in actions))
    return [
        [
            line["info"]["x"],
            line["info"]["y"],
            line["reward"],
            line["terminated"] or line["truncated"],
        ]
        for line in map(json.loads, printed.splitlines())
    ]


@unittest.skipUnless("HEIST_RECORDING" in os.environ, "HEIST_RECORDING names no file")
class Recording(PeerTest):
    def test_every_step_is_exact(self):
        lines = Path(os.environ["HEIST_RECORDING"]).read_text().splitlines()
        self.assertTrue(lines)
        for episode in map(json.loads, lines):
            mode, level = episode["mode"], episode["level_seed"]
            steps = episode["steps_action_x_y_reward_done"]
            expected = [[*episode["agent"], 0, False]] + [step[1:] for step in steps]
            found = trace(mode, level, [step[0] for step in steps])
            self.assertEqual(found, expected, f"{mode}, level {level}")


def position(game):
    """The player is the first object after two generators, which a state holds as text."""
    state, at = game.callmethod("get_state")[0], 81
    for _ in range(2):
        at += 8 + struct.unpack_from("i", state, at + 4)[0]
    return list(struct.unpack_from("2f", state, at + 68))


def play(mode, level, actions, **options):
    """As `trace`, with the frames. After the last step procgen already shows another level."""
    from procgen import ProcgenGym3Env  # only procgen-python has it

    levels = {} if mode == "exploration" else {"start_level": level, "num_levels": 1}
    game = ProcgenGym3Env(
        1,
        "heist",
        distribution_mode=mode,
        use_backgrounds=False,
        num_threads=0,
        **levels,
        **options,
    )
    rows, frames = [[*position(game), 0, False]], [game.observe()[1]["rgb"][0]]
    for action in actions:
        game.act(np.array([action]))
        reward, observation, done = game.observe()
        rows.append([*position(game), float(reward[0]), bool(done[0])])
        if done[0]:
            break
        frames.append(observation["rgb"][0])
    game.close()
    return rows, np.array(frames)


def wandering(rng):
    """Each action is held for a few steps, which gets far."""
    return np.repeat(rng.integers(15, size=1000), rng.integers(1, 6, size=1000))[:1000]


def coasting(rng):
    """A walk, a rest, and a diagonal push there and back: the player then coasts at equal speeds
    along both axes, where procgen draws which one moves first."""
    rounds = [
        [*rng.integers(9, size=4), *[4] * 24, a, 8 - a, 4] for a in rng.choice([0, 2, 6, 8], 33)
    ]
    return np.concatenate(rounds)[:1000]


class Procgen(PeerTest):
    def test_random_episodes_are_exact(self):
        rng = np.random.default_rng(0)
        for mode in MODES:
            steps = gems = 0
            for episode in range(LEVELS):
                level = episode if episode % 3 else int(rng.integers(2**31 - 2))
                actions = (coasting if episode % 2 else wandering)(rng)
                expected, found = play(mode, level, actions)[0], trace(mode, level, actions)
                expected[-1][:2] = found[-1][:2]
                self.assertTrue(found == expected, f"{mode}, level {level}")
                steps, gems = steps + len(found) - 1, gems + (found[-1][2] == 10)
            print(f"{mode}: {LEVELS} levels, {steps} steps, {gems} gems")
            self.assertTrue(0 < gems < LEVELS)

    def test_exploration_is_the_same_level(self):
        actions = wandering(np.random.default_rng(1))
        expected, found = play("exploration", 0, actions)[0], trace("exploration", 0, actions)
        self.assertTrue(found[:-1] == expected[:-1])

    def differences(self, mode, **options):
        """Between the frames of some episodes: [frames][64][64][3]."""
        rng, path = np.random.default_rng(2), self.new_folder() / "frames.npy"
        parts = []
        for level in range(10):
            actions = wandering(rng)[:300]
            expected = play(mode, level, actions, **options)[1]
            trace(mode, level, actions, "--frames", path, **options)
            parts.append(np.load(path)[: len(expected)].astype(np.int16) - expected)
        return np.concatenate(parts)

    def test_monochrome_frames_agree(self):
        for mode in MODES:
            wrong = self.differences(mode, use_monochrome_assets=True).any(axis=3)
            self.assert_within(f"{mode}: share of monochrome pixels", wrong.mean(), 2e-4)

    def test_frames_look_alike(self):
        for mode in MODES:
            blocks = self.differences(mode).reshape(-1, 16, 4, 16, 4, 3).mean(axis=(2, 4))
            self.assert_within(f"{mode}: mean byte at 16 x 16", abs(blocks).mean(), 4)
