"""TensorBoard reads from the events what pandas reads from progress.csv."""

import shutil

import numpy as np
import pandas as pd
from support import PeerTest, hotloop
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

ROLLOUT, ROLLOUTS = 4 * 32, 24
SETTINGS = {"n_envs": 4, "n_steps": 32, "n_epochs": 2, "n_timesteps": ROLLOUT * ROLLOUTS}


class Logs(PeerTest):
    def compare(self, run, rollouts):
        table = pd.read_csv(run / "progress.csv", index_col="steps")
        self.assertEqual(list(table.index), [ROLLOUT * (i + 1) for i in range(rollouts)])
        seconds = table.pop("seconds")
        # It would otherwise hide repeated steps.
        events = EventAccumulator(str(run), {"scalars": 0}, purge_orphaned_data=False).Reload()
        self.assertEqual(set(events.Tags()["scalars"]), set(table.dropna(axis=1, how="all")))
        self.assertLessEqual({"mean_return", "train/loss"}, set(events.Tags()["scalars"]))
        for name in events.Tags()["scalars"]:
            column, scalars = table[name].dropna(), events.Scalars(name)
            self.assertEqual([scalar.step for scalar in scalars], list(column.index), name)
            values = np.array([scalar.value for scalar in scalars])
            error = abs(values - column.to_numpy()) / np.maximum(abs(values), 1e-30)
            self.assert_within("value", error.max(), 1e-6, name)
            origins = [scalar.wall_time - seconds[scalar.step] for scalar in scalars]
            self.assert_within("seconds", np.ptp(origins), 1e-3, name)
        return table

    def test_a_whole_run_with_gaps_in_its_columns(self):
        run = self.new_folder()
        more = {"clip_range_vf": 0.5, "eval_freq": 4 * ROLLOUT, "n_eval_episodes": 2}
        hotloop("train", "Pendulum-v1", "--out", run, settings=SETTINGS | more)
        table = self.compare(run, ROLLOUTS)
        for name in "mean_return", "eval/mean_reward":
            self.assertTrue(0 < table[name].count() < ROLLOUTS, name)

    def test_a_resumed_run(self):
        run = self.new_folder()
        hotloop(
            "train", "CartPole-v1", "--out", run, f"stop_after={9 * ROLLOUT}", settings=SETTINGS
        )
        self.compare(run, 9)
        hotloop("train", "--resume", run, "stop_after=null")
        self.compare(run, ROLLOUTS)

    def test_a_run_resumed_from_a_checkpoint_behind_its_logs(self):
        run, kept = self.new_folder(), self.new_folder()
        hotloop(
            "train", "CartPole-v1", "--out", run, f"stop_after={9 * ROLLOUT}", settings=SETTINGS
        )
        shutil.copy(run / "checkpoint.safetensors", kept)
        hotloop("train", "--resume", run, f"stop_after={15 * ROLLOUT}")
        shutil.copy(kept / "checkpoint.safetensors", run)
        hotloop("train", "--resume", run, "stop_after=null")
        self.compare(run, ROLLOUTS)
