#!/usr/bin/env bash
# What a run on several ranks gives, and how it goes on.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"
# shellcheck source=tests/cli/ranks.sh
source "$here/ranks.sh"

evolution=(algo=es env=probe env_kwargs.actions=continuous env_kwargs.length=5 number_generations=6
    brain.number_neurons=3 eval_freq=100 'optimizer={type: MU_ES, mu: 3, lambda_: 8}')
rollouts=("${tiny[@]}" n_envs=12 batch_size=36 n_timesteps=960 normalize=true eval_freq=200)

shows 'an evolution is the same on any number of ranks, and rank 0 alone prints it'
train "${evolution[@]}" --out 1
for count in 2 3 4; do
    train_on $count "${evolution[@]}" --out $count
    equal "$(grep -c nevals "$err")" 1
    same_runs 1 $count
    cmp 1/best.safetensors $count/best.safetensors
    cmp 1/hall_of_fame.safetensors $count/hall_of_fame.safetensors
done
echo 'also when that number changes on the way'
train_on 3 "${evolution[@]}" stop_after=120 --out moved
holds '.state == "stopped"'
train_on 2 --resume moved
same_runs 1 moved

shows 'all ranks take the seed that one picked, the weights of --init, and one new folder'
train_on 2 "${evolution[@]}" random_seed=0
first=$(echo runs/*)
train "$first/config.json" --out again
same_runs "$first" again
train_on 2 "${evolution[@]}" --init "$first" --out 2
train "${evolution[@]}" --init "$first" --out 1
same_runs 1 2

shows 'PPO resumes exactly on the same number of ranks'
train_on 2 "${rollouts[@]}" --out whole
holds '.steps == 960'
train_on 2 "${rollouts[@]}" stop_after=400 --out split
cp -r split moved
cp -r split kept
train_on 2 "${rollouts[@]}" --out split --continue
same_runs whole split
cmp whole/best.safetensors split/best.safetensors
before=$(contents split)
train_on 2 "${rollouts[@]}" --out split --continue
equal "$(contents split)" "$before"
echo 'and continues on another, having lost nothing'
train_on 3 --resume moved n_timesteps=480
cmp kept/checkpoint.safetensors moved/checkpoint.safetensors
train_on 3 --resume moved n_timesteps=700
train --resume moved n_timesteps=960
equal "$(column moved steps)" "$(column whole steps)"

shows "each rank's memory falls in proportion"
train ppo-cartpole --dry-run
alone=$(jq .memory_bytes "$out")
train_on 4 ppo-cartpole --dry-run
near "$(jq .memory_bytes "$out") / $alone" 0.25 0.02

shows 'a NaN is reported once, and leaves the last good checkpoint'
exits 1 on 2 train "${tiny[@]}" env_kwargs.bad_reward_at=20 checkpoint_seconds=0 --out run
equal "$(grep -c 'reward of environment 0, at step 3 of rollout 3' "$err")" 1
holds '.state == "failed" and .steps == 64' run/status.json

shows 'doctor and bench scaling use every rank'
exits 0 on 2 doctor --json
holds '.ok and .collectives.status == "ok" and (.collectives.note | contains("exact on 2"))'
exits 0 on 3 bench scaling ppo-cartpole n_envs=4 n_steps=4 n_epochs=1 --seconds 0.01 --json
jq -s . "$out" >all.json
# Four all-reduces of 9,155 parameters, and some padding and statistics.
holds 'map(.ranks) == [1, 2, 3] and map(.config.n_envs) == [4, 8, 12] and .[0].efficiency == 1 and
    (.[2].efficiency - .[2].value / .[0].value / 3 | fabs) < 1e-9 and .[0].bytes_exchanged == 0 and
    (.[1:] | all(.bytes_exchanged / (16 * 9155) | . > 1 and . < 1.05) and
    all(.collective_share > 0 and .collective_share < 1))' all.json
exits 0 on 2 bench scaling es-heist optimizer.mu=1 optimizer.lambda_=2 \
    episode_runner.max_steps_per_run=1 --seconds 0.01 --json
jq -s . "$out" >all.json
holds 'map(.config.optimizer.lambda_) == [2, 5] and .[1].bytes_exchanged == 3 * 16' all.json

if [[ $device == cpu ]]; then
    shows 'over TCP, as between machines, the result is the same'
    train_on 2 "${rollouts[@]}" --out memory
    OMPI_MCA_btl=self,tcp train_on 2 "${rollouts[@]}" --out network
    same_runs memory network
    echo "and only rank 0 needs to see the run's folder"
    mkdir elsewhere
    resume=("$program" train --device cpu --resume network n_timesteps=2000)
    exits 0 "$mpirun" -n 1 "${resume[@]}" : -n 1 --wdir "$PWD/elsewhere" "${resume[@]}"
    equal "$(saved_steps network) $(ls elsewhere)" '2016 '
elif [[ $program == *-emulated ]]; then
    shows 'a minibatch has one all-reduce, which is inside a graph'
    HOTLOOP_EMULATOR_NCCL_LOG=$PWD/short train_on 2 "${tiny[@]}" n_timesteps=64
    HOTLOOP_EMULATOR_NCCL_LOG=$PWD/long train_on 2 "${tiny[@]}" n_timesteps=128
    cmp long.0 long.1
    tail -n "+$(($(wc -l <short.0) + 1))" long.0 >added
    equal "$(grep -c '^all-reduce' added)" 8
    no_match -v 'graph$' added
    echo 'and without graphs the result is the same'
    train_on 2 "${rollouts[@]}" --out recorded
    train_on 2 "${rollouts[@]}" graphs=false --out direct
    same_runs recorded direct

    shows 'CUDA_VISIBLE_DEVICES chooses the GPUs, and a configuration may come from a pipe'
    CUDA_VISIBLE_DEVICES=3,0,2 train <(echo 'env: CartPole-v1') n_envs=3 batch_size=3 --gpus all \
        --dry-run
    holds '.ranks == 3'
    if [[ -n ${HOTLOOP_MPIRUN:-} ]]; then
        echo 'under mpirun, each task takes a GPU, whether or not it sees the others'
        each=("$program" train "${rollouts[@]}")
        train_on 2 "${rollouts[@]}" --out forked
        exits 0 "$mpirun" -n 2 "${each[@]}" --out launched
        has "$err" 'collectives: NCCL'
        same_runs forked launched
        exits 0 "$mpirun" -n 1 env CUDA_VISIBLE_DEVICES=2 "${each[@]}" --out bound : \
            -n 1 env CUDA_VISIBLE_DEVICES=1 "${each[@]}" --out bound
        same_runs forked bound
    fi
fi
