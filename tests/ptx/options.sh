#!/bin/bash
# Uninstrumented clones, sampled blocks, one space, marked waits and probes: ptxas takes each, and each does its part.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
rewrite=$(dirname "$racetape")/tests/ptx/rewrite
[ -x "$rewrite" ] || skip "this racetape has no recorder"
nvcc=${NVCC:-nvcc}
ptxas=$(toolkit_ptxas)
expect 0 "$nvcc" -ptx -arch=sm_90 -lineinfo "$tests/ptx/options.cu" -o source.ptx
expect 0 "$nvcc" -ptx -arch=sm_75 -G "$tests/ptx/options.cu" -o debug.ptx

# assemble PTX: leaves each kernel's registers, stack and shared memory in the file needs.
assemble() {
    expect 0 "$ptxas" -v -arch sm_90 "$1" -o module.cubin
    awk -F"'" '/Compiling entry/ { name = $2 } /Used/ { sub(/.*Used/, ""); print name $0 }' err >needs
}

# rewritten OPTION... PTX: leaves the module in rewritten.ptx, and its steps in the file steps.
rewritten() {
    expect 0 "$rewrite" "$@"
    mv out rewritten.ptx && mv err steps
    assemble rewritten.ptx
}

body() {
    awk -v name="$1" '/^(\.visible |\.weak )?\.(entry|func)/ { inside = index($0, " " name "(") } inside' rewritten.ptx
}

need() {
    sed -n "s/^$1 .*\b\([0-9][0-9]*\) bytes $2.*/\1/p" needs
}

rewritten -k first source.ptx
same "the kernels" "$(cut -d' ' -f1 needs | sort | xargs)" 'first racetape_plain_first second'
same "the steps of the unwanted kernel" "$(grep -c '^second' steps)" 0
for kernel in second racetape_plain_first; do
    body $kernel >uninstrumented
    has uninstrumented 'racetape_plain__Z4bumpPi'
    same "the recording in $kernel" "$(grep -c '%rt_' uninstrumented)" 0
    same "the stack of $kernel" "$(need $kernel 'cumulative stack')" ''
done
same "the clone's shared memory" "$(need racetape_plain_first smem)" 4096

rewritten source.ptx
mv steps all
rewritten -b 4 source.ptx
cmp -s steps all || fail "sampling changes the steps"
same "the shared memory of both bodies" "$(need first smem)" 4096
same "the predictions in a sample" "$(body first | grep -c racetape_finish)" 0
body first | sed -n '/_unsampled/,$p' >uninstrumented
has uninstrumented 'bar.sync'
same "the recording in the second body" "$(grep -c '%rt_' uninstrumented)" 0

# kinds STEPS: of the kernel's accesses and barriers. The last two are an atomic and a volatile store.
kinds() {
    awk '/^first .* kind=1( |$)/ { print "barrier" }
         /^first .* bytes=/ { sub(/.* flags=/, ""); print int($1 / 4) % 2 ? "shared" : "global" }' "$1" | xargs
}
same "the steps" "$(kinds all)" 'global shared barrier shared global barrier shared global'
rewritten -s shared source.ptx
same "the steps for shared memory" "$(kinds steps)" 'shared barrier shared barrier shared global'
rewritten -s global source.ptx
same "the steps for global memory" "$(kinds steps)" 'global barrier global barrier shared global'

rewritten -w source.ptx
same "the marks and their clearing" "$(body first | grep -c 'st.volatile.global.*rt_mark')" 4

same "the probes without a task" "$(grep -c racetape_probe rewritten.ptx)" 0
RACETAPE_DIGESTS=1 rewritten source.ptx
cmp -s steps all || fail "probes change the steps"
same "the probes of a digest" "$(body first | grep -c 'call racetape_probe')" 2
{ printf '.version 8.0\n.target sm_90\n.address_size 64\n.entry many(.param .u64 p) {\n.reg .b64 a;\n'
    echo 'ld.param.u64 a, [p];' && seq -f 'st.global.u32 [a+%g], 1;' 0 4 400 && echo '}'; } >many.ptx
RACETAPE_DIGESTS=1 rewritten many.ptx
(($(need many 'cumulative stack') < 1024)) || fail "the stack grows with the probes: $(cat needs)"

# address_tests NAME BLOCKS INSTRUCTION: how many tests a kernel makes in early launches, and in all.
address_tests() {
    { printf '.version 8.0\n.target sm_90\n.address_size 64\n.entry %s(.param .u64 p) {\n' "$1"
        printf '.reg .b64 a;\n.reg .pred q;\nld.param.u64 a, [p];\nsetp.eq.u64 q, a, 0;\n'
        seq -f "$3 @q bra end; // %g" "$2" && echo 'end: ret; }'; } >tested.ptx
    "$rewrite" tested.ptx 2>/dev/null >tests.ptx
    echo "$(grep -c 'is_early bra' tests.ptx) $(grep -c '_, %rt_x}, rt_state' tests.ptx)"
}
store='st.shared.u32 [a], 1;'
same "the tests of computed addresses" "$(address_tests own 9 "$store")" '9 0'
same "the tests of loaded addresses" "$(address_tests own 9 'ld.shared.u64 a, [a];')" '0 9'
same "the tests of global addresses" "$(address_tests own 9 'st.global.u32 [a], 1;')" '0 9'
same "the tests of a long kernel" "$(address_tests own 100 "$store")" '64 0'
same "the tests of a library's short kernel" "$(address_tests _ZN3cub1kEv 8 "$store")" '8 0'
same "the tests of a library's long kernel" "$(address_tests _ZN3cub1kEv 9 "$store")" '0 0'

# Without line info, a place is the number of a statement.
expect 0 "$nvcc" -ptx -arch=sm_90 "$tests/probes/stores.cu" -o stores.ptx
for source in debug.ptx stores.ptx "$tests/ptx/steps.ptx"; do
    rewritten -k '*' -b 3 -s global -w "$source"
    RACETAPE_DIGESTS=1 RACETAPE_COMPARE=$(seq -s, 300) rewritten "$source"
done

printf '.version 7.0\n.target sm_80\n.address_size 64\n.entry k() { .global .b32 own; ret; }\n' >own.ptx
expect 1 "$rewrite" -k k own.ptx
has err '^refused: .*global variable within a function'
