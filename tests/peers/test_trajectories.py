"""`hotloop trace` against Gymnasium, which computes in fp64 where hotloop has fp32."""

from collections import Counter
from dataclasses import dataclass, field
from math import pi

import gymnasium as gym
import numpy as np
from distributions import largest_gap
from support import PeerTest, hotloop


@dataclass
class Task:
    id: str
    low: list  # of states
    high: list
    events: dict  # what single steps must meet: a test of the states before and after
    options: dict = field(default_factory=dict)
    edges: list = field(default_factory=list)  # small boxes of states, where rare events are
    horizon: int = 60  # steps before rounding errors outgrow the limit
    step_limit: float = 2e-6

    @property
    def name(self):
        return " ".join([self.id, *self.options])


def cart_pole(id, **options):
    events = {
        "off the track": lambda _, s: abs(s[0]) > 2.4 and abs(s[2]) < 0.2,
        "fallen": lambda _, s: abs(s[0]) < 2.4 and abs(s[2]) > 0.21,
    }
    return Task(id, [-2.6, -3, -0.24, -3], [2.6, 3, 0.24, 3], events, options)


def valley(id, goal, **options):
    events = {
        "left wall": lambda _, s: s[1] == 0,
        "right wall": lambda _, s: np.isclose(s[0], 0.6),
        "top speed left": lambda _, s: np.isclose(s[1], -0.07),
        "top speed right": lambda _, s: np.isclose(s[1], 0.07),
        "slowly at the goal": lambda _, s: s[0] > goal and 0 < s[1] < 0.03,
        "backwards at the goal": lambda _, s: s[0] > goal and s[1] < 0,
    }
    edges = [
        ([-1.2, -0.07], [-1.15, 0.01]),
        ([goal - 0.04, -0.03], [0.6, 0.07]),
        ([-1.0, 0.068], [-0.6, 0.07]),
        ([-0.4, -0.07], [0.3, -0.068]),
    ]
    return Task(id, [-1.2, -0.07], [0.6, 0.07], events, options, edges)


def pendulum(**options):
    events = {
        "top speed": lambda _, s: abs(s[1]) == 8,
        "over the seam": lambda before, s: abs(before[0]) < pi < abs(s[0]),
        "several turns": lambda before, _: abs(before[0]) > 2 * pi,
    }
    edges = [([3, 3], [pi, 8]), ([0.5, 7.6], [2.5, 8]), ([-2.5, -8], [-0.5, -7.6])]
    return Task("Pendulum-v1", [-10, -8], [10, 8], events, options, edges, 30, 5e-6)


def acrobot():
    events = {
        "first link wraps": lambda before, s: abs(s[0] - before[0]) > 4,
        "second link wraps": lambda before, s: abs(s[1] - before[1]) > 4,
        "first link at top speed": lambda _, s: abs(s[2]) == 4 * pi,
        "second link at top speed": lambda _, s: abs(s[3]) == 9 * pi,
    }
    top = np.array([pi, pi, 4 * pi, 9 * pi])
    return Task("Acrobot-v1", -top, top, events, {}, [(-top / 2, top / 2)], 40, 1e-3)


PLAIN = [
    cart_pole("CartPole-v0"),
    cart_pole("CartPole-v1"),
    valley("MountainCar-v0", 0.5),
    valley("MountainCarContinuous-v0", 0.45),
    pendulum(),
    acrobot(),
]
TASKS = [
    *PLAIN,
    cart_pole("CartPole-v1", sutton_barto_reward=True),
    valley("MountainCar-v0", 0.5, goal_velocity=0.03),
    valley("MountainCarContinuous-v0", 0.45, goal_velocity=0.03),
    pendulum(g=3.7),
]


def random_actor(env, rng):
    """Half of its continuous actions are out of bounds."""
    space = env.action_space
    if isinstance(space, gym.spaces.Discrete):
        return lambda _: int(rng.integers(space.n))
    return lambda _: rng.uniform(2 * space.low, 2 * space.high).astype(np.float32)


def play_both(env, task, state, actor, steps):
    """Returns Gymnasium's steps from this state, and hotloop's for the same actions."""
    state = np.float32(state).astype(np.float64)
    env.reset()
    env.unwrapped.state = state.copy()
    actions, theirs = [], []
    while len(theirs) < steps and not (theirs and any(theirs[-1][2:])):
        actions.append(actor(env.unwrapped.state))
        theirs.append(env.step(actions[-1])[:4])
    # One more shows whether an episode that has ended there goes on here.
    lines = [*actions, actions[-1]] if any(theirs[-1][2:]) else actions
    ours = hotloop(
        *("trace", task.id, "--actions", "-"),
        settings={"state": state.tolist(), **task.options},
        text="".join(f"{np.ravel(action)[0].item()}\n" for action in lines),
    )
    return theirs, ours[1:]


def endings(theirs, ours):
    return [step[2:] for step in theirs], [(step["terminated"], step["truncated"]) for step in ours]


class Trajectories(PeerTest):
    def compare(self, kind, theirs, ours, limit, state):
        where = f"from {np.array(state).tolist()}"
        self.assertEqual(*endings(theirs, ours), where)
        expected = np.array([[*step[0], step[1]] for step in theirs])
        found = np.array([[*step["obs"], step["reward"]] for step in ours])
        self.assert_within(kind, np.max(abs(found - expected) / (1 + abs(expected))), limit, where)

    def test_single_steps_from_the_whole_state_space(self):
        for task in TASKS:
            with self.subTest(task.name):
                env, rng = gym.make(task.id, **task.options), np.random.default_rng(1)
                met = Counter()
                for box in [(task.low, task.high)] * 300 + task.edges * 50:
                    state = rng.uniform(*box)
                    theirs, ours = play_both(env, task, state, random_actor(env, rng), 1)
                    self.compare(f"step: {task.name}", theirs, ours, task.step_limit, state)
                    after = env.unwrapped.state
                    met.update(name for name, test in task.events.items() if test(state, after))
                self.assertEqual(set(met), set(task.events), "the states miss an event")

    def test_trajectories_from_start_states(self):
        for task in TASKS:
            with self.subTest(task.name):
                env, rng = gym.make(task.id, **task.options), np.random.default_rng(2)
                for seed in range(20):
                    env.reset(seed=seed)
                    state = np.array(env.unwrapped.state)
                    both = play_both(env, task, state, random_actor(env, rng), task.horizon)
                    self.compare(f"trajectory: {task.name}", *both, 1e-4, state)

    def test_time_limits(self):
        # The hanging and resting tasks are left alone, so they are not chaotic and never end.
        for task in PLAIN:
            with self.subTest(task.name):
                env = gym.make(task.id)
                if task.id.startswith("CartPole"):
                    self.check_pole_at_the_limit(env, task)
                    continue
                rest = 1 if isinstance(env.action_space, gym.spaces.Discrete) else np.zeros(1, "f")
                state = {"Pendulum-v1": [3, 0], "Acrobot-v1": [0.1, 0, 0, 0]}.get(
                    task.id, [-0.4, 0]
                )
                theirs, ours = play_both(env, task, state, lambda _, rest=rest: rest, 10_000)
                self.assertEqual(theirs[-1][2:], (False, True))
                self.compare(f"episode: {task.name}", theirs, ours, 2e-4, state)

    def check_pole_at_the_limit(self, env, task):
        """A balanced pole is unstable, so each program is steered by its own states."""

        def steer(state):
            return int(np.dot(state, [0.1, 0.3, 3, 1]) > 0)

        theirs, _ = play_both(env, task, [0, 0, 0.01, 0], steer, 10_000)
        self.assertEqual(theirs[-1][2:], (False, True))
        text = ""
        for _ in range(len(theirs) + 2):
            ours = hotloop("trace", task.id, "state=[0,0,0.01,0]", "--actions", "-", text=text)
            text += f"{steer(ours[-1]['obs'])}\n"
        self.assertEqual(*endings(theirs, ours[1:]))

    def test_start_states_have_the_same_distribution(self):
        count = 600
        for task in PLAIN:
            with self.subTest(task.name):
                env = gym.make(task.id)
                theirs = np.array([env.reset(seed=seed)[0] for seed in range(5 * count)])
                command = "trace", task.id, "--actions", "-", "--seed"
                ours = np.array([hotloop(*command, seed)[0]["obs"] for seed in range(count)])
                # Equal distributions pass each of these limits in all but one case in 10,000.
                for found, expected in zip(ours.T, theirs.T, strict=True):
                    self.assert_within("start: distribution", largest_gap(found, expected), 0.1)
                    ends = [np.array([x.min(), x.max()]) for x in (found, expected)]
                    width = np.ptp(expected) or 1
                    self.assert_within("start: range", max(abs(ends[0] - ends[1])) / width, 0.03)
                varied = theirs.std(axis=0) > 0
                links = [np.corrcoef(x[:, varied], rowvar=False) for x in (ours, theirs)]
                self.assert_within("start: correlation", np.max(abs(links[0] - links[1])), 0.25)
