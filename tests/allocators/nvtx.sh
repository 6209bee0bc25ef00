#!/bin/bash
# A pool describes itself through NVTX, and --leaks reports what it and the program never free.
# shellcheck source=tests/allocators/mocked.sh
. "$(dirname "$0")/mocked.sh"
source=$tests/allocators/nvtx_pool.c
include=$(sed -n 's/^CUDA_INCLUDE = //p' "${racetape%/*}/Makefile")
[ -e "$include/nvtx3/nvToolsExtMemCudaRt.h" ] || skip "this toolkit's NVTX has no memory extension"
compile "${CC:-cc}" -g -o pool "$source" -isystem "$include" -ldl

record -- ./run ./pool
same "the records" "$(records)" "nvtx:heap@0+4096+0 nvtx:heap@4096+4096+0 nvtx:new@0+100+0 \
nvtx:new@256+200+0 nvtx:new@4096+8+0 nvtx:new@256+300+0 nvtx:written@256+300+0 nvtx:free@256 \
nvtx:heap@4096+4096+0 nvtx:end@4096+4096+0"
expect 0 "$racetape" analyze tape -o db
same "the hazards without --leaks" "$(ask db 'SELECT count(*) FROM hazards')" 0

expect 1 "$racetape" check -o leaks --pool 64K --leaks -- ./run ./pool
same "the leaks" "$(ask leaks/run.db "SELECT class, line1, occurrences FROM hazards" | xargs)" \
    "$(grep -n LEAK "$source" | sed 's/:.*/,1/; s/^/leak,/' | xargs)"
expect 1 "$racetape" report leaks/run.db
has out 'warning: memory that is never freed'
has out 'suballocation at nvtx_pool.c:[0-9]+, byte 0 of 100'
expect 0 "$racetape" explain leaks/run.db 1
has out '^Fix: free it'
expect 0 "$racetape" suppress leaks/run.db 1 --reason kept --by class -o kept.supp
expect 3 "$racetape" report leaks/run.db --suppressions kept.supp # It has no kernel.
