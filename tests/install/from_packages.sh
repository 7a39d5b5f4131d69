#!/usr/bin/env bash
# Usage: from_packages.sh FOLDER
# The packages in that folder work where they are unpacked, which takes no root. For .ci/run.
packages=$(realpath -- "$1")
set -- "$BASH" cpu
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/../cli/lib.sh"

shows 'the .deb names what it needs'
deb=$(echo "$packages"/hotloop_*.deb)
exits 0 dpkg-deb --field "$deb" Depends
for name in libc6 libjansson libyaml libcsv zlib; do has "$out" $name; done
exits 0 dpkg-deb --field "$deb" Recommends
has "$out" c-compiler
dpkg-deb --extract "$deb" deb
mkdir tar && tar -xzf "$packages"/hotloop-*.tar.gz --strip-components 1 -C tar

export XDG_CACHE_HOME=$scratch/cache
for prefix in "$PWD/deb/usr" "$PWD/tar"; do
    program=$prefix/bin/hotloop
    bash "$here/use_prefix.sh" "$program" cpu

    shows "${prefix#"$scratch"/*/} learns CartPole, where a random policy scores about 22"
    train cartpole --out run
    score run --episodes 20
    holds '.mean_return >= 400'

    shows "it trains a user's file"
    exits 0 "$program" new-env my_env.c
    train my_env.c n_timesteps=20000 --out run
    holds '.state == "finished" and .steps >= 20000'
done
