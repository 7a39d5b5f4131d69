#!/usr/bin/env bash
# No point of a sweep runs twice, and a sweep ends when it has tried them all.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"
# shellcheck source=tests/cli/ranks.sh
source "$here/ranks.sh"
# shellcheck source=tests/cli/studies.sh
source "$here/studies.sh"

points() { paste -d , <(trials "$1" gamma) <(trials "$1" n_epochs) | sort; }
all=$(printf '%s\n' {0.5,0.75,1},{1,2,3,4,5})

for sampler in tpe random; do
    shows "a space of 15 points, with $sampler"
    study=("${tiny[@]}" n_timesteps=128 n_eval_episodes=1 "sweep.sampler=$sampler" sweep.parallel=4
        'search.gamma=[0.5, 0.75, 1, 1.0]' 'search.n_epochs={integer: [1, 5]}')
    sweep "${study[@]}" --trials 40 --dry-run
    holds '.trials == 15'
    sweep "${study[@]}" --trials 40 --out whole
    holds '.state == "finished" and .trials == 15 and .complete + .pruned == 15 and .exhausted'
    equal "$(points whole)" "$all"

    echo 'in parts, and on two ranks'
    sweep "${study[@]}" --trials 6 --out parts
    holds '.trials == 6 and .exhausted == false'
    exits 0 on 2 sweep "${study[@]}" --trials 40 --out parts --continue
    has "$out" 'the search space is used up'
    same_studies whole parts

    echo 'after a crash in which one rank had started its trials, and the other had not'
    mkdir crashed
    grep -vE '"trial": (12|14),|"trial": 13, "(run|state)' whole/journal.jsonl >crashed/journal.jsonl
    sweep "${study[@]}" --trials 40 --out crashed --continue
    equal "$(trials crashed gamma)$(trials crashed n_epochs)" "$(trials whole gamma)$(trials whole n_epochs)"

    echo 'once it is used up, nothing is added'
    before=$(cksum whole/journal.jsonl)
    sweep "${study[@]}" --trials 99 --out whole --continue
    holds '.state == "finished" and .trials == 15 and .exhausted'
    equal "$(cksum whole/journal.jsonl)" "$before"
done

shows 'a journal that has repeats goes on to the points that it lacks'
sweep "${study[@]}" --trials 4 --out study
sed -i 's/"point": .*/"point": [0, 1]}/' study/journal.jsonl
sweep "${study[@]}" --trials 40 --out study --continue
holds '.trials == 18 and .exhausted'
equal "$(points study | uniq)" "$all"
