#!/usr/bin/env bash
# C files as people save them, and as they get them wrong.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"

files=$here/../environments/files
export CC=$here/quick-cc

# Usage: line_of TEXT FILE
line_of() { grep -nF -- "$1" "$2" | cut -d : -f 1; }

shows 'a byte-order mark and carriage returns change nothing'
cp -r "$files" windows
sed -i -e 's/$/\r/' -e '1s/^/\xef\xbb\xbf/' windows/ordinary.c windows/parts/*
train "$files/ordinary.c" n_steps=8 n_timesteps=8 --out clean
train windows/ordinary.c n_steps=8 n_timesteps=8 --out saved
same_runs clean saved
iconv -t UTF-16 "$files/ordinary.c" >wide.c
refused 'wide.c is UTF-16' train wide.c
refused 'cannot read absent.c' train absent.c
truncate -s 1G vast.c
refused 'vast.c' train vast.c
refused 'belongs inside env_kwargs' train "$files/ordinary.c" 'pay=[1, 2, 3, 4]'
exits 0 "$program" list "$files/ordinary.c"
has "$out" 'pay = [1, 1, 1, 1]'

shows "an error is shown at the user's own file and line"
cp -r "$files" mine
sed -i 's/s->age++;/s->agee++;/' mine/ordinary.c
refused "mine/ordinary.c:$(line_of agee mine/ordinary.c):" train mine/ordinary.c
has "$err" agee
echo 'also in a header, and after one that is skipped'
cp "$files/ordinary.c" mine
sed -i 's/Block kind;/Blok kind;/' mine/parts/grid.h
refused "mine/parts/grid.h:$(line_of Blok mine/parts/grid.h):" train mine/ordinary.c
printf '#if 0\n#include "parts/grid.h"\n#endif\n/*\n#include "parts/grid.h"\n*/\nint i = j;\n' >mine/skips.c
refused 'mine/skips.c:7:' train mine/skips.c
echo '#include "absent.h"' >mine/lacks.c
refused 'mine/lacks.c:1:' train mine/lacks.c
[[ ! -e runs ]]

echo "and a function of the wrong form at the user's line too"
"$program" new-env form.c
sed -i 's/const State \*s, float \*observation/const State *s, double *observation/' form.c
refused "form.c:$(line_of 'double *' form.c):" train form.c

shows 'what would compile, and be silently wrong'
for name in typed whole found; do "$program" new-env $name.c; done
sed -i 's/float speed;/double speed;/' typed.c
refused 'the field speed does not have the type FLOAT' train typed.c
sed -i 's/return sqrtf(.*/return abs(dx);/; s/^#include .*/&\n#include <stdlib.h>/' whole.c
refused "whole.c:$(line_of 'abs(dx)' whole.c):" train whole.c
mkdir far && touch far/gain.h && echo '#include "gain.h"' >>found.c
CC="$CC -Ifar" refused 'far/gain.h is not beside the source' train found.c

shows 'what is missing is named'
for name in describe reset step observe statistics State; do
    "$program" new-env "no_$name.c"
    sed -i "s/\b$name\b/other/g" "no_$name.c"
    refused "no_$name.c does not define '$name'" train "no_$name.c"
done
"$program" new-env formula.c
sed -i 's/"arrived"/"=1+1,a"/' formula.c
refused "has a statistic '=1+1,a'" train formula.c
: >empty.c
refused "does not define 'Options'" train empty.c
"$program" new-env mine.c
CC=no-such-cc refused "cannot run the C compiler 'no-such-cc'" train mine.c
CC=false refused 'false ended with status 1' train mine.c
