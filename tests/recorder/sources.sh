#!/bin/bash
# The source that is written with the site tables of a real cubin.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
write_sites=$(dirname "$racetape")/tests/cubin/write_sites
[ -x "$write_sites" ] || skip "this racetape has no recorder"

# Leaves the records in the file tables.
describe() {
    rm -rf tape && mkdir tape
    expect 0 "$write_sites" cubin tape
    "$racetape" dump tape >tables 2>/dev/null
}

excerpts() {
    sed -n 's/^excerpt file=".*\/\(.*\)" line=\([0-9]*\) text="\(.*\)"$/\1:\2:\3/p' tables
}

# As an editor on Windows saves it. atomicAdd is inlined from a header of the toolkit.
printf '\xef\xbb\xbf__global__ void count(int *p) {\r\n    atomicAdd(p, 1);\r\n\r\n  p[1] = 2;\r\n}' >count.cu
expect 0 "${NVCC:-nvcc}" -cubin -arch=sm_90 -lineinfo -o cubin count.cu
describe
has tables '^frame .*file="[^"]*device_atomic_functions.hpp" .*text=""'
has tables '^frame .*line=2 text="atomicAdd\(p, 1\);" .*code_hash=0x0$'
same "the excerpts" "$(excerpts)" 'count.cu:1:__global__ void count(int *p) {
count.cu:2:    atomicAdd(p, 1);
count.cu:3:
count.cu:4:  p[1] = 2;
count.cu:5:}'

RACETAPE_NO_SOURCE=1 describe
has tables '^frame .*line=2 text="" .*code_hash=0x[0-9a-f]{8}'
same "the source under --no-source" "$(grep -c '^excerpt \|text="[^"]' tables)" 0

echo >>count.cu
describe
has tables '^frame .*count.cu" line=2 text="" .*code_hash=0x0$'
same "the excerpts of a file that has changed" "$(excerpts)" ""

# Each store brings nine lines of 240 bytes, and so all of them more than the bound.
awk 'BEGIN {
    print "__global__ void fill(volatile int *p) {"
    for (i = 0; i < 600 * 9; i++)
        printf "%s //%0240d\n", i % 9 ? "" : "p[" i "] = 1;", 0
    print "}"
}' >fill.cu
expect 0 "${NVCC:-nvcc}" -cubin -arch=sm_90 -lineinfo -o cubin fill.cu
describe
same "the excerpts, in units of 64 KiB" $(($(excerpts | cut -d: -f3- | wc -c) >> 16)) 16
has tables '^frame .*text="p\[5391\] = 1;'
