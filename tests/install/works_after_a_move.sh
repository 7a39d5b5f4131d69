#!/usr/bin/env bash
# Usage: works_after_a_move.sh PROGRAM cpu BUILD VERSION
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/../cli/lib.sh"
build=$3 version=$4

shows 'an installation names neither its prefix nor its origin'
DESTDIR='' exits 0 cmake --install "$build" --prefix "$PWD/first"
mv first moved
exits 1 grep -rIlF -e "$PWD/first" -e "$build/" -e "$(realpath -- "$here/../..")/include" moved
equal "$(moved/bin/hotloop --version)" "hotloop $version"
bash "$here/use_prefix.sh" moved/bin/hotloop cpu

grep -qiE '^HOTLOOP_PORTABLE:BOOL=(on|true|yes|1)$' "$build/CMakeCache.txt" && exit
shows 'a build for this processor alone is not packaged'
exits 1 cpack --config "$build/CPackConfig.cmake" -B packages
has "$err" 'tuned to this machine'
empty "$(find . -name '*.deb' -o -name '*.tar.gz')"
