#!/bin/bash
# An installed tree works after it has been moved, and its manual agrees with --help.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
build=$(dirname "$racetape")
MAKEFLAGS='' expect 0 make -C "$build" install DESTDIR="$scratch/staged"
mv staged 'moved here'
ln -s "$(find "$scratch/moved here" -type f -name racetape)" linked

expect 0 ./linked analyze "$tests/samples/missing_syncwarp.tape" -o run.db
expect 1 ./linked report run.db
commands=$(./linked --help | awk '/^  [a-z]/ { print $1 }')
if [ -e "$build/racetape-record" ]; then
    touch libsanitizer-public.so
    FAKE_GPU=1 RACETAPE_SANITIZER=$scratch LD_LIBRARY_PATH=$build/tests/recorder \
        expect 0 ./linked record -o run.tape -- printenv CUDA_INJECTION64_PATH
    has out '/moved here/.*racetape-inject.so$'
    [ -s "$(dirname "$(cat out)")/racetape-patches.fatbin" ] || fail "the patches are not installed"
    same "what the library exports" "$(nm -D --defined-only "$(cat out)" | awk '{ print $3 }')" \
        InitializeInjection
else
    commands=${commands/record/}
fi
[ -e "$build/racetape-profile" ] || commands=${commands/profile/}

for command in $commands; do
    page=$(find 'moved here' -name "racetape-$command.1")
    expect 0 ./linked "$command" --help
    while read -r option; do
        has "$page" "^\.It Fl .*-$option( |\$)"
    done < <(grep -Eo -- '^ +(-., )?--[a-z-]+' out | sed 's/.*--//; /^help$/d')
done
