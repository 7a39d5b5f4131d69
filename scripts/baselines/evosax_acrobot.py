#!/usr/bin/env python3
"""The work of `hotloop bench es-mlp` with evosax's OpenAI-ES, a generation to a compiled program.

Prints one line of JSON, with the fields of `hotloop bench --json`. Each sample trains from scratch.
The figure counts the steps of episodes that had not ended; `computed_value` counts every step that
was computed. On a CPU each core plays its share of the population in groups whose weights fit its
cache, and a group stops as soon as all its episodes have ended.
"""

import argparse
import importlib.metadata
import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax.sharding import Mesh, PartitionSpec

Array = Any
Network = list[tuple[Array, Array]]  # each layer's weights and biases

SIZES = 6, 64, 64, 3
EPISODE_STEPS = 500
EXIT_NO_DEVICE = 77


def new_network(key: Array) -> Network:
    draw = jax.nn.initializers.lecun_normal()
    return [
        (draw(jax.random.fold_in(key, i), SIZES[i : i + 2]), jnp.zeros(SIZES[i + 1]))
        for i in range(3)
    ]


def choose(network: Network, observation: Array) -> Array:
    units = observation
    for i, (weights, biases) in enumerate(network):
        units = (jnp.tanh(units) if i else units) @ weights + biases
    return jnp.argmax(units)


def observe(state: Array) -> Array:
    """A state is the angles of the shoulder and the elbow, and then their angular velocities."""
    cosines, sines = jnp.cos(state[:2]), jnp.sin(state[:2])
    return jnp.stack([cosines[0], sines[0], cosines[1], sines[1], state[2], state[3]])


def rates(state: Array, torque: Array) -> Array:
    """The equations of motion in the form of Sutton and Barto's book."""
    shoulder, elbow, shoulder_spin, elbow_spin = state
    gravity, sine, cosine = 9.8, jnp.sin(elbow), jnp.cos(elbow)
    inertia, coupling = 3.5 + cosine, 1.25 + 0.5 * cosine
    lower = 0.5 * gravity * jnp.sin(shoulder + elbow)
    upper = 1.5 * gravity * jnp.sin(shoulder) + lower
    upper -= sine * elbow_spin * (0.5 * elbow_spin + shoulder_spin)
    share = coupling / inertia
    turn = torque + share * upper - 0.5 * shoulder_spin**2 * sine - lower
    turn /= 1.25 - coupling * share
    return jnp.stack([shoulder_spin, elbow_spin, -(coupling * turn + upper) / inertia, turn])


def move(state: Array, action: Array) -> tuple[Array, Array]:
    """A step of Acrobot-v1 by the classical Runge-Kutta method, and whether it reached the bar."""
    seconds, torque = 0.2, action - 1.0
    first = rates(state, torque)
    second = rates(state + seconds / 2 * first, torque)
    third = rates(state + seconds / 2 * second, torque)
    fourth = rates(state + seconds * third, torque)
    state = state + seconds / 6 * (first + 2 * second + 2 * third + fourth)
    angles = (state[:2] + jnp.pi) % (2 * jnp.pi) - jnp.pi
    limits = jnp.array([4 * jnp.pi, 9 * jnp.pi])
    above = -jnp.cos(angles[0]) - jnp.cos(angles[0] + angles[1]) > 1
    return jnp.concatenate([angles, jnp.clip(state[2:], -limits, limits)]), above


def play(network: Network, start: Array) -> tuple[Array, Array]:
    """An episode's return and length. The step that reaches the bar is the only one not to cost."""

    def goes_on(carry: tuple[Array, Array, Array]) -> Array:
        return ~carry[1] & (carry[2] < EPISODE_STEPS)

    def step(carry: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        return *move(carry[0], choose(network, observe(carry[0]))), carry[2] + 1

    _, above, length = jax.lax.while_loop(goes_on, step, (start, jnp.bool_(False), jnp.int32(0)))
    return above - length.astype(jnp.float32), length


def new_trainer(options: argparse.Namespace, devices: list[Any]) -> Callable[[int], Array]:
    """Trains for so many generations. Gives each one's mean return, live and computed steps."""
    from evosax.algorithms import Open_ES  # importing it fixes the number of CPU devices

    first = new_network(jax.random.key(0))
    search = Open_ES(
        options.population,
        first,
        optimizer=optax.adam(options.learning_rate),
        std_schedule=optax.constant_schedule(options.sigma),
    )

    def play_share(members: Network, start: Array) -> tuple[Array, Array]:
        return jax.lax.map(lambda member: play(member, start), members, batch_size=options.group)

    shared = PartitionSpec("members")
    play_all = jax.shard_map(
        play_share,
        mesh=Mesh(np.array(devices), ("members",)),
        in_specs=(shared, PartitionSpec()),
        out_specs=shared,
        check_vma=False,
    )

    @jax.jit
    def generation(state: Any, key: Array) -> tuple[Any, Array, Array]:
        key, for_noise, for_start = jax.random.split(key, 3)
        members, state = search.ask(for_noise, state, search.default_params)
        start = jax.random.uniform(for_start, (4,), minval=-0.1, maxval=0.1)
        returns, lengths = play_all(members, start)
        state, _ = search.tell(key, members, -returns, state, search.default_params)
        computed = options.group * lengths.reshape(-1, options.group).max(axis=1).sum()
        return state, key, jnp.stack([returns.mean(), lengths.sum(), computed])

    def train(generations: int) -> Array:
        key = jax.random.key(1)
        state, rows = search.init(key, first, search.default_params), []
        for _ in range(generations):
            state, key, row = generation(state, key)
            rows.append(row)
        jax.block_until_ready(state)
        return np.array(jax.device_get(rows), dtype=np.float64)

    return train


def measure(options: argparse.Namespace, devices: list[Any]) -> dict[str, Any]:
    began = time.perf_counter()
    train = new_trainer(options, devices)
    train(3)  # the state's placement and types settle, and with them the compiled program
    startup = time.perf_counter() - began
    live, computed = [], []
    for _ in range(options.samples):
        began = time.perf_counter()
        rows = train(options.generations)
        seconds = time.perf_counter() - began
        live.append(rows[:, 1].sum() / seconds)
        computed.append(rows[:, 2].sum() / seconds)
    return {
        "unit": "steps/s",
        "value": statistics.median(live),
        "samples": live,
        "computed_value": statistics.median(computed),
        "startup_seconds": startup,
        "population": options.population,
        "group": options.group,
        "generations": options.generations,
        "steps": int(rows[:, 1].sum()),
        "first_return": rows[0, 0],
        "mean_return": rows[-1, 0],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "gpu"], help="default: a GPU if JAX sees one")
    parser.add_argument("--cores", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--population", type=int, default=1024)
    parser.add_argument("--group", type=int, help="played together (default: all, CPU: 16)")
    parser.add_argument("--sigma", type=float, default=0.05)
    parser.add_argument("--learning-rate", type=float, default=0.02)
    parser.add_argument("--generations", type=int, default=20, help="in each sample")
    parser.add_argument("--samples", type=int, default=3)
    options = parser.parse_args()
    counts = options.cores, options.population, options.group, options.generations, options.samples
    if any(count is not None and count < 1 for count in counts):
        parser.error("every count must be at least 1")
    jax.config.update("jax_num_cpu_devices", options.cores)
    try:
        devices = jax.devices(options.device)
    except RuntimeError as error:
        print(f"JAX sees no {options.device}: {error}", file=sys.stderr)
        sys.exit(EXIT_NO_DEVICE)

    on_cpu = devices[0].platform == "cpu"
    devices = devices if on_cpu else devices[:1]
    options.group = options.group or (16 if on_cpu else options.population)
    if options.population % 2 or options.population % (options.group * len(devices)):
        parser.error("--population must be even, and a multiple of --group times --cores")
    with jax.default_device(devices[0]):
        result = measure(options, devices)
    peer = f"evosax {importlib.metadata.version('evosax')}, jax {jax.__version__}"
    print(json.dumps({"name": "es-mlp", "peer": peer, "device": devices[0].device_kind} | result))


if __name__ == "__main__":
    main()
