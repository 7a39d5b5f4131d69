#!/usr/bin/env bash
# Runs on a price file: what they see and keep, and their backtests.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"
# shellcheck source=tests/cli/ranks.sh
source "$here/ranks.sh"

# Usage: prices [FIRST_CHANGED]
# 150 hourly bars with a 12-hour clock, sorted as text. The splits begin at bars 96 and 120.
prices() {
    echo 'Date,Open,High,Low,Close,Volume'
    awk -v changed="${1:-150}" 'BEGIN {
        for (i = 0; i < 150; i++) {
            o = 100 + 10 * sin(i / 3); c = (i < changed ? 100 : 105) + 10 * sin((i + 0.9) / 3)
            printf "2020-01-%02d %02d-%s,%.2f,120,80,%.2f,%d\n", 1 + i / 24, (i + 11) % 12 + 1,
                i % 24 < 12 ? "AM" : "PM", o, c, i % 7
        }
    }' | sort
}

ppo=(env=market env_kwargs.csv=prices.csv env_kwargs.max_episode_steps=6 n_envs=4 n_steps=4 batch_size=16
    n_epochs=1 'policy_kwargs.net_arch=[8, 8]' n_timesteps=64 eval_freq=32 n_eval_episodes=1)
lstm=(policy=MlpLstmPolicy 'policy_kwargs={lstm_hidden_size: 4, net_arch: []}')

# The run's last evaluation is what `eval` gives on the 24 bars of the validation split.
validates() {
    equal "$(column "$1" eval/mean_ep_length | tail -n 1)" 23
    score "$1"
    holds '.deterministic and .lengths == [23] and (.backtest | .split == "validation" and .synthetic == false and
        .start == "2020-01-05T00:00:00Z" and .end == "2020-01-05T23:00:00Z" and .bars_per_year == 8766)'
    near "$(jq .mean_return "$out")" "$(column "$1" eval/mean_reward | tail -n 1)" 1e-4
}

shows 'a trace starts at the first usable bar, and follows the clock and not the text'
prices >prices.csv
printf '8\n%.0s' {1..99} >holds
exits 0 hotloop trace market csv=prices.csv split=all --actions holds
equal "$(jq -r '.info.time | fromdate' "$out")" "$(seq $((1577836800 + 52 * 3600)) 3600 $((1577836800 + 149 * 3600)))"
{ prices && echo '2020-01-02 09-AM,1,1,1,1,1'; } >twice.csv
refused 'twice.csv' trace market csv=twice.csv --actions holds
head -n 85 prices.csv >short.csv
refused 'short.csv has 84 bars, and the market needs at least 85' train market env_kwargs.csv=short.csv
{ prices | sed '1s/$/,Ticker/; 2,$s/$/,A/' && echo '2020-01-02 09-AM,1,1,1,1,1,B'; } >two.csv
refused 'as in env_kwargs.symbol=A' train market env_kwargs.csv=two.csv
train "${ppo[@]}" env_kwargs.csv=two.csv env_kwargs.symbol=A --out one
has "$err" 'warning: two.csv: its rows were sorted'
refused 'env_kwargs.bars describes a synthetic series' train "${ppo[@]}" env_kwargs.bars=500
refused 'name one with env_kwargs.csv' train market env_kwargs.date_format=dmy

shows 'training does not depend on the test split, and its evaluations play the validation split'
prices 120 >prices.csv
train "${ppo[@]}" --out changed
prices >prices.csv
train "${ppo[@]}" --out run
holds '.path == "fused"'
cmp run/policy.safetensors changed/policy.safetensors
cmp run/best.safetensors changed/best.safetensors
equal "$(untimed run)" "$(untimed changed)"
validates run

echo "a backtest's figures follow from its trades"
score run --split test --stochastic --trades trades.csv env_kwargs.reward_func=profit
mv "$out" one.json
exits 0 "$program" data prices.csv
# Gives what a list of trades comes to over bars 120 to 149.
jq -n --rawfile bars "$out" --rawfile trades trades.csv '
    def rows: split("\n")[1:-1] | map(split(",") | map(tonumber? // .));
    ($bars | rows[121:]) as $bars |
    def figures($orders):
        [10000, foreach $bars[] as $bar ({cash: 10000, units: 0};
            ([$orders[] | select(.[0] == $bar[0]) | if .[1] == "buy" then .[2] else -.[2] end] | add // 0) as $n |
            .units += $n | .cash -= $bar[1] * ($n + 0.0025 * ($n | fabs));
            .cash + .units * $bar[4])] as $worth |
        [range(1; 30) | $worth[.] / $worth[. - 1] - 1] as $returns | ($returns | add / 29) as $mean |
        {return: ($worth[29] / 10000 - 1), trades: ($orders | length),
         fees: ($orders | map(0.0025 * .[2] * .[3]) | add),
         sharpe: ($mean / ($returns | map(pow(. - $mean; 2)) | add / 28 / 8766 | sqrt)),
         max_drawdown: ([range(1; 30) | 1 - $worth[.] / ($worth[:. + 1] | max)] | max)};
    [figures($trades | rows), figures([$bars[0] | [.[0], "buy", 10000 / 1.0025 / .[1], .[1]]])]' >expected.json
holds "def is(\$e): . as \$b | \$e | to_entries | all((.value - \$b[.key] | fabs) < 1e-8);
    $(<expected.json) as [\$agent, \$holder] | .backtest | .trades > 5 and is(\$agent) and (.buy_and_hold | is(\$holder))" one.json
score run env_kwargs.split=test --stochastic --episodes 3 env_kwargs.reward_func=profit
holds ".episodes == 3 and .returns[0] != .returns[1] and .backtest == $(jq .backtest one.json)"
exits 0 hotloop eval run env_kwargs.max_episode_steps=20
has "$out" 'It ended 3 steps early'
has "$out" 'buy and hold'
refused 'train, validation, test' eval run --split tset
refused 'absent/trades.csv' eval run --trades absent/trades.csv
exits 0 hotloop play run env_kwargs.max_episode_steps=1 --gif chart.gif --json
holds '.frames == 2'

shows 'a run keeps its prices, and resumes exactly'
prices >prices.csv
train "${ppo[@]}" "${lstm[@]}" --out whole
train "${ppo[@]}" "${lstm[@]}" stop_after=32 --out split
prices 149 >prices.csv
refused 'env_kwargs.csv is "150 bars with checksum' train "${ppo[@]}" "${lstm[@]}" --out split --continue
rm prices.csv
refused 'prices.csv' train "${ppo[@]}" "${lstm[@]}" --out split --continue
mkdir elsewhere && cd elsewhere
train --resume ../split
same_runs ../whole ../split
validates ../split
printf 'changed' | dd of=../split/environment/prices.bars bs=1 seek=1000 conv=notrunc status=none
refused 'environment/prices.bars has changed' eval ../split
rm ../split/environment/prices.bars
refused 'environment/prices.bars' eval ../split

shows 'two ranks, evolution and IMPALA'
prices >prices.csv
train_on 2 "${ppo[@]}" --out ranks
validates ranks
for path in fused general; do
    train algo=es "${ppo[@]::2}" path=$path number_generations=2 episode_runner.max_steps_per_run=3 \
        'optimizer={type: OPENAI_ES, population_size: 4}' eval_freq=1 n_eval_episodes=1 --out $path
    validates $path
done
train algo=impala "${ppo[@]::2}" env_kwargs.split=all num_actors=2 batch_size=2 unroll_length=2 core_size=4 \
    total_environment_frames=8 eval_freq=8 n_eval_episodes=1 --out impala
validates impala
has "$err" 'not out of sample'

shows 'other environments have no backtest'
train "${tiny[@]}" n_timesteps=64 --out run
refused '--trades is for a run on the environment' eval run --trades trades.csv
