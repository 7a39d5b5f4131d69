#!/usr/bin/env bash
# An LSTM solves a task on which an MLP stays at chance, which is a quarter.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"

recall=$here/../../samples/recall.c
ppo=("$recall" n_envs=32 n_steps=16 batch_size=128 n_epochs=4 learning_rate=5e-3 n_timesteps=60000)

shows 'PPO'
train "${ppo[@]}" --out mlp
score mlp --episodes 1000
holds '.mean_return | . > 0.2 and . < 0.3'
train "${ppo[@]}" policy=MlpLstmPolicy 'policy_kwargs={lstm_hidden_size: 16, net_arch: []}' --out lstm
score lstm --episodes 1000
holds '.mean_return >= 0.99'

shows 'IMPALA'
train "$recall" algo=impala core_size=24 num_actors=24 batch_size=16 unroll_length=10 learning_rate=0.01 \
    entropy_cost=0.01 total_environment_frames=200000 --out run
score run --episodes 1000
holds '.mean_return >= 0.95 and .deterministic == false'
