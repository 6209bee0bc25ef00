#!/bin/bash
# An installed tree works after it has been moved, and has all of the manual.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
build=$(dirname "$racetape")
MAKEFLAGS='' expect 0 make -C "$build" install DESTDIR="$scratch/staged"
mv staged 'moved here'
ln -s "$(find "$scratch/moved here" -type f -executable -name racetape)" linked

expect 0 ./linked analyze "$tests/samples/missing_syncwarp.tape" -o run.db
expect 1 ./linked report run.db
if [ -e "$build/racetape-record" ]; then
    fake_gpu
    expect 0 ./linked record -o run.tape -- printenv CUDA_INJECTION64_PATH
    has out '/moved here/.*racetape-inject.so$'
    [ -s "$(dirname "$(cat out)")/racetape-patches.fatbin" ] || fail "the patches are not installed"
    same "what the library exports" "$(nm -D --defined-only "$(cat out)" | awk '{ print $3 }')" \
        InitializeInjection
fi

same "the installed manual" "$(find 'moved here' -path '*/man?/*' -printf '%f\n' | sort)" \
    "$(basename -a "$tests"/../man/*.[1-9] | sort)"
expect 0 find 'moved here' -path '*/bash-completion/completions/racetape'
has out racetape
