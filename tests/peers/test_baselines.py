"""The baselines of the benchmarks run, do the work that they claim, and learn."""

import json
import sys
from pathlib import Path

from support import PeerTest, hotloop, run

BASELINES = Path(__file__).resolve().parents[2] / "scripts" / "baselines"


def baseline(script, *words):
    return json.loads(run(sys.executable, BASELINES / script, *words))


class Baselines(PeerTest):
    def test_jax_learns_as_hotloop_does(self):
        steps = 14 * 32 * 256
        command = "train", "ppo-cartpole-cpu", "--out", self.new_folder()
        [ours] = hotloop(*command, "n_envs=256", f"n_timesteps={steps}", "stats_window_size=256")
        for precision in "fp32", "bf16":
            size = "--envs", 256, "--samples", 3, "--iterations", 4
            theirs = baseline(
                "jax_ppo_cartpole.py", "--device=cpu", f"--precision={precision}", *size
            )
            self.assertEqual(theirs["steps"], steps)
            self.assertEqual(theirs["value"], sorted(theirs["samples"])[1])
            self.assertGreater(theirs["mean_return"], 3 * theirs["first_return"])
            ratio = theirs["mean_return"] / ours["mean_return"]
            self.assert_within("return, as a factor", max(ratio, 1 / ratio), 1.5, precision)

    def test_stable_baselines3_learns(self):
        for name, steps, total in ("ppo-zoo", 8192, 8192), ("ppo-cartpole", 5 << 15, 6 << 15):
            theirs = baseline("sb3_ppo.py", name, "--threads=1", "--samples=1", f"--steps={steps}")
            self.assertEqual(theirs["steps"], total)
            self.assertGreater(theirs["mean_return"], 1.5 * theirs["first_return"], name)
