#!/usr/bin/env bash
# check-env names by line or field the faults that the compiler's sanitizers and warnings show.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"

subtle=$here/../environments/files/subtle.c
export CC=$here/quick-cc

# Usage: at COMMENT. The place of the line that ends with it.
at() { echo "subtle.c:$(grep -n "// $1\$" subtle.c | cut -d : -f 1):"; }

# Usage: check STATUS [OPTION...]. The check of speed takes all the seconds that it is given.
check() { exits "$1" hotloop check-env subtle.c --steps 20 --seconds 0.2 "${@:2}" --json; }

# Usage: says CHECK STATUS [TEXT]
says() {
    jq -r ".checks[] | select(.name == \"$1\") | .status + \" \" + .note" "$out" >note
    [[ $(<note) == "$2 "* ]] || fail "$1 is not $2: $(<note)"
    (($# == 2)) || has note "$3"
}

shows 'a sound environment draws no warning, and leaves no files'
cp "$subtle" .
mkdir temporary
for continuous in false true; do
    TMPDIR=$PWD/temporary check 0 continuous=$continuous
    holds '.checks | all(.status == "ok" or .status == "skipped")'
done
rmdir temporary
says sanitizers ok 'in 1280 steps'
has_nvrtc=$(jq '.checks[] | select(.name == "GPU code").status == "ok"' "$out")

# Usage: finds FAULT COMMENT TEXT [OPTION...]
finds() {
    echo "$1"
    check 1 "fault=$1" "${@:4}"
    says sanitizers failed "$(at "$2") $3"
    says observations skipped 'the fault above'
}
finds member value "step reads an action's .value, but describe adds choices"
finds member choice "step reads an action's .choice, but describe adds values" continuous=true
finds copied copied "step reads an action's .value"
finds action action 'step reads action[1], out of bounds: describe gives it 1'
finds inner inner 'index 3 out of bounds'
finds table table 'step reads demand.values[3], out of bounds: the table has 3'
finds statistic statistic 'statistics writes values[1], out of bounds: HL_STATISTICS names 1'
finds remainder remainder 'division by zero' --seconds 0.1 # less than the report takes
finds assertion assertion 'an assertion failed'
finds draw draw 'draw writes pixels[48]'
finds last last 'index 2 out of bounds'

echo 'undefined arithmetic, an unset array, and the field that reset forgets'
check 0 fault=sum
says sanitizers warning "$(at sum) signed integer overflow"
check 1 fault=array
says sanitizers failed 'depend on a local variable that is not set'
check 1 fault=carried --seconds 10
says reset failed 'reset leaves State.spilt unset'
# A bit-field has no offset, and the harmless State.notes is not blamed in its place.
check 1 fault=bit --seconds 10
says reset failed 'reset leaves State unset near byte'

shows 'faults in the text'
{ printf '#define %s\n' IN_TEXT UNSET_LOCAL && cat "$subtle"; } >subtle.c
check 1
says sanitizers failed bonus
says warnings warning bonus
says options failed "$(at leak) Options.leak is read"
says draws failed "$(at operands) two random draws"
{ echo '#define IN_CALL' && sed 's/= s->log.sum;/= log(2.0f + s->spilt);/' "$subtle"; } >subtle.c
check 1
says draws failed "$(at arguments) two random draws"
echo "a field may have a maths function's name, but a call of it is noticed"
[[ $has_nvrtc == false ]] || says 'GPU code' warning 'log rounds differently'

shows 'every form of environment builds as a checked program, and passes'
for file in "$here"/../../samples/gomoku.c "$here"/../environments/{pixels,files/ordinary}.c; do
    exits 0 hotloop check-env "$file" --steps 5 --seconds 0.2 --json
    for name in sanitizers warnings options draws; do says $name ok; done
done

shows 'a compiler without sanitizers still finds what it can'
cp "$subtle" .
CC=$here/plain-cc check 0
says sanitizers skipped 'install libasan'
says options ok
CC=$here/plain-cc check 1 fault=member
says sanitizers failed "$(at value)"
