#!/usr/bin/env python3
"""The work of `hotloop bench ppo-cartpole` in JAX, an iteration to a compiled program.

Needs only jax. Prints one line of JSON, with the fields of `hotloop bench --json`. It takes every
shortcut that hotloop does, and one more: a time limit counts as the end, which saves valuing the
last observation.
"""

import argparse
import json
import statistics
import sys
import time
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

Array = Any
Tower = list[tuple[Array, Array]]  # each layer's weights and biases
Towers = tuple[Tower, Tower]  # policy, value

HORIZON, EPOCHS, MINIBATCHES, WIDTH = 32, 4, 4, 64
RATE, DISCOUNT, LAMBDA, CLIP_RANGE, VALUE_WEIGHT, MAX_NORM = 3e-3, 0.99, 0.95, 0.2, 0.5, 0.5
EPISODE_STEPS = 500
EXIT_NO_DEVICE = 77


class Learner(NamedTuple):
    towers: Towers
    means: Towers  # Adam's moments
    squares: Towers
    updates: Array


class Carts(NamedTuple):
    states: Array  # [envs][position, velocity, angle, angular velocity]
    lengths: Array  # of the episodes in progress
    returns: Array  # of the last that ended; 0 before any has


def new_tower(key: Array, outputs: int, last_gain: float) -> Tower:
    sizes = [4, WIDTH, WIDTH, outputs]
    tower = []
    for i in range(3):
        draw = jax.nn.initializers.orthogonal(last_gain if i == 2 else jnp.sqrt(2.0))
        weights = draw(jax.random.fold_in(key, i), (sizes[i], sizes[i + 1]))
        tower.append((weights, jnp.zeros(sizes[i + 1])))
    return tower


def new_states(key: Array, shape: tuple[int, ...]) -> Array:
    return 0.1 * jax.random.uniform(key, (*shape, 4)) - 0.05


@partial(jax.jit, static_argnums=1)
def start(key: Array, envs: int) -> tuple[Learner, Carts]:
    for_policy, for_value, for_carts = jax.random.split(key, 3)
    towers = new_tower(for_policy, 2, 0.01), new_tower(for_value, 1, 1.0)
    means, squares = (jax.tree.map(jnp.zeros_like, towers) for _ in range(2))
    carts = Carts(new_states(for_carts, (envs,)), jnp.zeros(envs), jnp.zeros(envs))
    return Learner(towers, means, squares, jnp.zeros(())), carts


def forward(tower: Tower, inputs: Array, dtype: Any) -> Array:
    *hidden, (weights, biases) = jax.tree.map(lambda x: x.astype(dtype), tower)
    units = inputs.astype(dtype)
    for matrix, offsets in hidden:
        units = jnp.tanh(units @ matrix + offsets)
    return (units @ weights + biases).astype(jnp.float32)


def lean(policy: Tower, states: Array, dtype: Any) -> Array:
    """The log-odds of pushing right. An action is its direction, -1 or 1."""
    logits = forward(policy, states, dtype)
    return logits[:, 1] - logits[:, 0]


def move(states: Array, directions: Array) -> Array:
    """One Euler step of the equations of Barto, Sutton and Anderson (1983)."""
    gravity, pole_mass, mass, half_pole, force, seconds = 9.8, 0.1, 1.1, 0.5, 10.0, 0.02
    velocity, angle, turning = states[:, 1], states[:, 2], states[:, 3]
    sine, cosine = jnp.sin(angle), jnp.cos(angle)
    lever = pole_mass * half_pole / mass
    drive = directions * (force / mass) + lever * sine * turning * turning
    angular = (gravity * sine - drive * cosine) / (half_pole * 4 / 3 - lever * cosine * cosine)
    rates = [velocity, drive - lever * cosine * angular, turning, angular]
    return states + seconds * jnp.stack(rates, axis=-1)


def collect(towers: Towers, carts: Carts, key: Array, dtype: Any) -> tuple[Carts, Array]:
    """A record is a state, a direction, its log-probability, an advantage and a return."""

    def play(carts: Carts, luck: tuple[Array, Array]) -> tuple[Carts, tuple[Array, ...]]:
        chance, fresh = luck
        odds = lean(towers[0], carts.states, dtype)
        values = forward(towers[1], carts.states, dtype)[:, 0]
        directions = jnp.where(chance < jax.nn.sigmoid(odds), 1.0, -1.0)
        states, lengths = move(carts.states, directions), carts.lengths + 1
        goes_on = (abs(states[:, 0]) <= 2.4) & (abs(states[:, 2]) <= jnp.radians(12.0))
        goes_on &= lengths < EPISODE_STEPS
        return Carts(
            jnp.where(goes_on[:, None], states, fresh),
            lengths * goes_on,
            jnp.where(goes_on, carts.returns, lengths),
        ), (carts.states, directions, jax.nn.log_sigmoid(directions * odds), values, goes_on)

    # `ahead` is V + lambda A of the step that follows. Every reward is 1.
    def estimate(ahead: Array, step: tuple[Array, Array]) -> tuple[Array, Array]:
        values, goes_on = step
        advantages = 1.0 + DISCOUNT * jnp.where(goes_on, ahead, 0.0) - values
        return values + LAMBDA * advantages, advantages

    shape = HORIZON, len(carts.lengths)
    for_actions, for_starts = jax.random.split(key)
    luck = jax.random.uniform(for_actions, shape), new_states(for_starts, shape)
    carts, (states, directions, log_probs, values, goes_on) = jax.lax.scan(play, carts, luck)
    ahead = forward(towers[1], carts.states, dtype)[:, 0]
    advantages = jax.lax.scan(estimate, ahead, (values, goes_on), reverse=True)[1]
    rest = jnp.stack([directions, log_probs, advantages, values + advantages], axis=-1)
    return carts, jnp.concatenate([states, rest], axis=-1).reshape(-1, 8)


def shuffle(key: Array, count: int) -> Array:
    """A keyed permutation of a power of two, which is far cheaper than sorting random numbers."""
    order, mask = jnp.arange(count, dtype=jnp.uint32), count - 1
    for factor, offset in jax.random.bits(key, (4, 2), jnp.uint32):
        order = (order * (factor | 1) + offset) & mask
        order ^= order >> (count.bit_length() // 2)
    return order


def objective(towers: Towers, records: Array, dtype: Any) -> Array:
    states, (directions, log_probs, advantages, returns) = records[:, :4], records[:, 4:].T
    advantages = (advantages - jnp.mean(advantages)) / (jnp.std(advantages, ddof=1) + 1e-8)
    ratios = jnp.exp(jax.nn.log_sigmoid(directions * lean(towers[0], states, dtype)) - log_probs)
    held = jnp.clip(ratios, 1 - CLIP_RANGE, 1 + CLIP_RANGE)
    misses = forward(towers[1], states, dtype)[:, 0] - returns
    return jnp.mean(VALUE_WEIGHT * misses**2 - jnp.minimum(advantages * ratios, advantages * held))


def adam(learner: Learner, gradient: Towers) -> Learner:
    norm = jnp.sqrt(sum(jnp.sum(part**2) for part in jax.tree.leaves(gradient)))
    scale, updates = jnp.minimum(1.0, MAX_NORM / (norm + 1e-6)), learner.updates + 1
    means = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * scale * g, learner.means, gradient)
    squares = jax.tree.map(
        lambda s, g: 0.999 * s + 0.001 * (scale * g) ** 2, learner.squares, gradient
    )

    def descend(weights: Array, mean: Array, square: Array) -> Array:
        spread = jnp.sqrt(square / (1 - 0.999**updates)) + 1e-5
        return weights - RATE / (1 - 0.9**updates) * mean / spread

    return Learner(jax.tree.map(descend, learner.towers, means, squares), means, squares, updates)


@partial(jax.jit, static_argnums=3, donate_argnums=(0, 1))
def iterate(learner: Learner, carts: Carts, key: Array, dtype: Any) -> tuple[Learner, Carts, Array]:
    key, for_rollout, for_order = jax.random.split(key, 3)
    carts, records = collect(learner.towers, carts, for_rollout, dtype)
    orders = jax.vmap(lambda k: shuffle(k, len(records)))(jax.random.split(for_order, EPOCHS))

    def update(learner: Learner, rows: Array) -> tuple[Learner, None]:
        minibatch = records.at[rows].get(mode="promise_in_bounds")
        return adam(learner, jax.grad(objective)(learner.towers, minibatch, dtype)), None

    learner = jax.lax.scan(update, learner, orders.reshape(EPOCHS * MINIBATCHES, -1))[0]
    return learner, carts, key


def measure(envs: int, dtype: Any, samples: int, iterations: int) -> dict[str, Any]:
    state = (*start(jax.random.key(0), envs), jax.random.key(1))

    def timed(count: int) -> float:
        nonlocal state
        began = time.perf_counter()
        for _ in range(count):
            state = iterate(*state, dtype)
        jax.block_until_ready(state)
        return time.perf_counter() - began

    def mean_return() -> float:
        returns = state[1].returns
        return float(returns.sum() / (returns > 0).sum())

    startup = timed(1)
    timed(1)
    first_return = mean_return()
    rates = [iterations * HORIZON * envs / timed(iterations) for _ in range(samples)]
    return {
        "unit": "steps/s",
        "value": statistics.median(rates),
        "samples": rates,
        "startup_seconds": startup,
        "n_envs": envs,
        "steps": (2 + samples * iterations) * HORIZON * envs,
        "first_return": first_return,
        "mean_return": mean_return(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "gpu"], help="default: a GPU if JAX sees one")
    parser.add_argument("--precision", choices=["fp32", "bf16"], default="fp32")
    parser.add_argument("--envs", type=int, help="a power of two (default: 65536, CPU: 1024)")
    parser.add_argument("--samples", type=int, default=5)
    parser.add_argument("--iterations", type=int, default=12, help="in each sample")
    options = parser.parse_args()
    if options.envs is not None and (options.envs < 1 or options.envs.bit_count() != 1):
        parser.error("--envs must be a power of two")
    if min(options.samples, options.iterations) < 1:
        parser.error("--samples and --iterations must be at least 1")
    try:
        device = jax.devices(options.device)[0]
    except RuntimeError as error:
        print(f"JAX sees no {options.device}: {error}", file=sys.stderr)
        sys.exit(EXIT_NO_DEVICE)

    envs = options.envs or (1024 if device.platform == "cpu" else 65536)
    dtype = jnp.bfloat16 if options.precision == "bf16" else jnp.float32
    with jax.default_device(device):
        result = measure(envs, dtype, options.samples, options.iterations)
    peer = {"name": "ppo-cartpole", "peer": f"jax {jax.__version__}"}
    print(
        json.dumps(peer | {"device": device.device_kind, "precision": options.precision} | result)
    )


if __name__ == "__main__":
    main()
