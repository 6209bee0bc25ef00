#!/bin/bash
# The end of a context frees its memory, which has leaked all the same.
# shellcheck source=tests/allocators/mocked.sh
. "$(dirname "$0")/mocked.sh"

cat >reset.c <<'END'
#include "tests/allocators/mock_runtime.h"
int main(int argc, char **argv) {
    mock_free(mock_malloc(512));
    mock_malloc(100);
    mock_end_context(argv[argc - 1]);
}
END
compile "${CC:-cc}" -g -o reset reset.c

# ends CALL FREES
ends() {
    expect 1 "$racetape" check -fo run.d --pool 64K --leaks -- ./run ./reset "$1"
    same "the leaks" "$(ask run.d/run.db 'SELECT class, line1, occurrences FROM hazards')" leak,4,1
    same "the frees" "$("$racetape" dump run.d/run.tape | awk '$1 == "free" { print $2, $5 }' | xargs)" "$2"
}

own='address=0x10000000000 flags=0'
ends cuDevicePrimaryCtxReset_v2 "$own address=0x10000000200 flags=1"
ends cuGreenCtxDestroy "$own"
