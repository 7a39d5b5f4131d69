"""Gumbel search equals mctx's on Pgx's games, and a saved network is PyTorch's."""

import json
import os
from unittest import mock

import jax
import jax.numpy as jnp
import mctx
import numpy as np
import pgx
import torch
from safetensors.torch import load_file, save_file
from support import PeerTest, hotloop, run

GAMES = 24


def judge(state, moves):
    """The fixed evaluator of tests/reference/board.c."""
    planes = state.observation.astype(jnp.int32)
    cells = (planes[..., 0] - planes[..., 1]).reshape(GAMES, -1)
    i, move = jnp.arange(cells.shape[1]), jnp.arange(moves)
    code = ((cells + 2) * (i**3 % 977 + 131 * i + 3)).sum(axis=1) % 65521
    logits = (code[:, None] * (move + 11) + 977 * move**2) % 4099 / 1024 - 2
    return logits, jnp.tanh(code * 53 % 2039 / 1024 - 1)


def make_search(env, simulations, considered):
    def recur(_params, _key, action, state):
        mover = state.current_player
        state = jax.vmap(env.step)(state, action)
        logits, value = judge(state, env.num_actions)
        lowest = jnp.finfo(logits.dtype).min
        logits = jnp.where(state.legal_action_mask, logits, -jnp.inf)
        logits = jnp.maximum(logits - logits.max(axis=1, keepdims=True), lowest)
        output = mctx.RecurrentFnOutput(
            reward=state.rewards[jnp.arange(GAMES), mover],
            discount=jnp.where(state.terminated, 0.0, -1.0),
            prior_logits=logits,
            value=jnp.where(state.terminated, 0.0, value),
        )
        return output, state

    @jax.jit
    def search(state, noise):
        logits, value = judge(state, env.num_actions)
        with mock.patch("jax.random.gumbel", lambda *_, **__: noise):
            found = mctx.gumbel_muzero_policy(
                None,
                jax.random.key(0),
                mctx.RootFnOutput(prior_logits=logits, value=value, embedding=state),
                recur,
                simulations,
                invalid_actions=~state.legal_action_mask,
                max_num_considered_actions=considered,
            )
        return found.action, found.search_tree.summary().visit_counts, found.action_weights

    return search


class Othello(torch.nn.Module):
    """The network that alpha-zero-general describes, under its names."""

    def __init__(self, side, channels):
        super().__init__()
        for i in range(1, 5):
            inputs = channels if i > 1 else 1
            self.add_module(f"conv{i}", torch.nn.Conv2d(inputs, channels, 3, padding=int(i < 3)))
            self.add_module(f"bn{i}", torch.nn.BatchNorm2d(channels))
        for i, shape in enumerate([(channels * (side - 4) ** 2, 1024), (1024, 512)], 1):
            self.add_module(f"fc{i}", torch.nn.Linear(*shape))
            self.add_module(f"fc_bn{i}", torch.nn.BatchNorm1d(shape[1]))
        self.fc3, self.fc4 = torch.nn.Linear(512, side * side + 1), torch.nn.Linear(512, 1)

    def forward(self, x):
        for i in range(1, 5):
            x = self.get_submodule(f"bn{i}")(self.get_submodule(f"conv{i}")(x)).relu()
        x = self.fc_bn2(self.fc2(self.fc_bn1(self.fc1(x.flatten(1))).relu())).relu()
        return self.fc3(x), self.fc4(x).tanh()


class AlphaZero(PeerTest):
    def compare_searches(self, ours, theirs, plies, simulations, considered):
        printed = run(os.environ["PEER_SEARCH"], ours, GAMES, plies, simulations, considered)
        lines = [json.loads(line) for line in printed.splitlines()]
        env = pgx.make(theirs)
        state = jax.vmap(env.init)(jax.random.split(jax.random.key(0), GAMES))
        search, step = make_search(env, simulations, considered), jax.jit(jax.vmap(env.step))
        searches = 0
        for ply in range(plies):
            own = {
                key: np.array([line[key] for line in lines[ply * GAMES : (ply + 1) * GAMES]])
                for key in lines[0]
            }
            live = ~np.asarray(state.terminated)
            np.testing.assert_array_equal(own["move"] >= 0, live)
            if not live.any():
                break
            move, visits, policy = search(state, jnp.asarray(own["noise"], jnp.float32))
            np.testing.assert_array_equal(own["visits"][live], visits[live], f"ply {ply}")
            np.testing.assert_array_equal(own["move"][live], move[live], f"ply {ply}")
            self.assert_within("policy target", np.abs(own["policy"] - policy)[live].max(), 1e-3)
            searches += live.sum()
            state = step(state, move)
        print(f"{ours}: {searches} searches have mctx's visits and moves")

    def test_gumbel_search_is_mctx(self):
        self.compare_searches("othello", "othello", 64, 32, 16)
        self.compare_searches("connect4", "connect_four", 42, 50, 4)

    def test_networks_go_to_pytorch_and_back(self):
        folder, network = self.new_folder(), Othello(6, 24)
        settings = {"env": "othello6", "num_channels": 24, "numIters": 1, "numEps": 8}
        settings |= {"numMCTSSims": 4, "updateThreshold": 0, "rating_interval": 0, "epochs": 1}
        hotloop("train", "--out", folder / "run", settings=settings)
        network.load_state_dict(load_file(folder / "run" / "policy.safetensors"))
        save_file(network.state_dict(), folder / "torch.safetensors")

        moves, legal = [], []
        for _ in range(21):
            words = ["trace", "othello6", "--actions", "-", "--frames", folder / "boards.npy"]
            legal.append(hotloop(*words, text="\n".join(moves))[-1]["info"]["legal"])
            moves.append(str(legal[-1][-1]))
        boards = torch.from_numpy(np.load(folder / "boards.npy")).permute(0, 3, 1, 2)
        with torch.no_grad():
            logits, values = network.eval()(boards)
        positions = "\n".join(" ".join(moves[:ply]) or "-" for ply in range(len(boards)))
        for policy in "last", folder / "torch.safetensors":
            words = ["analyse", folder / "run", "--positions", "-", "--policy", policy]
            found = hotloop(*words, settings={"numMCTSSims": 1, "num_channels": 24}, text=positions)
            for line, row, value, allowed in zip(found, logits, values, legal, strict=True):
                self.assert_within("value", abs(line["network_value"] - value.item()), 1e-5)
                self.assertEqual(line["move"], allowed[row[allowed].argmax()])
