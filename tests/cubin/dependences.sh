#!/bin/bash
# What decides the events of small kernels, as their machine code shows it; then their variants.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
helpers=$(dirname "$racetape")/tests/cubin
[ -x "$helpers/list_dependences" ] || skip "this racetape has no recorder"

# agrees SOURCE GPU [DEVIATIONS]: the last has a line for each kernel that differs from its comment.
agrees() {
    expect 0 "${NVCC:-nvcc}" -cubin -arch="$2" -o cubin "$1"
    expect 0 "$helpers/list_dependences" cubin
    sed -E 's/=(ff){56}$/=(ff){56}/' out | sort >found
    awk '/^KERNEL / { sub(/__maxnreg__\(..\) /, ""); sub(/\(.*/, "", $2); print $2 ":" substr(last, 3) }
        { last = $0 }' "$1" | cat "${3:-/dev/null}" - | awk '/^[a-z_]/ && !seen[$1]++' | sort >wanted
    diff wanted found || fail "the dependences of $1 for $2 differ"
}

# variants KERNEL BLOCKS ARGUMENTS... <WANTED
variants() {
    expect 0 "$helpers/list_dependences" cubin "$@" </dev/null
    diff - out || fail "the variants of $1 differ"
}

agrees "$tests/ptx/dependences.cu" sm_90 "$tests/cubin/deviations.txt"

# Separately compiled, the callees lie in sections of their own.
grep -E '^(by_result|one_site_for_two|passed_struct|two_calls):' wanted >calls
expect 0 "${NVCC:-nvcc}" -cubin -arch=sm_90 -rdc=true -o cubin "$tests/ptx/dependences.cu"
expect 0 "$helpers/list_dependences" cubin
same "the kernels whose callees are followed" "$(grep -c -x -F -f calls out)" 4
has out '^into_managed: varies 0w$' # Its address is relocated.

agrees "$tests/cubin/tensor_tables.cu" sm_90
for gpu in sm_80 sm_90; do
    expect 0 "${NVCC:-nvcc}" -cubin -arch=$gpu -o cubin "$tests/cubin/conditions.cu"
    expect 0 "$helpers/check_conditions" cubin
    same "the faults in conditions for $gpu" "$(<out)" ""
    agrees "$tests/cubin/dependences.cu" $gpu
done

expect 0 "$helpers/list_dependences" cubin own
has out '^nvjet_product: varies 0w 8 16w$'
has out '^cudnn_generated_dense: varies '
has out '^_ZN2at6native13reduce_kernelI: varies '

word=ffffffffffffffff
variants may_split 1 1,2,3,1 1,2,3,2 <<END
repeats 0w 8 24=$word
varies 0w 8 16w
END
variants strided 1 1,0 1,1 1,2 <<END
repeats 0w 8=$word
repeats 0w 8=$word$word
repeats 0w 8=$word$word$word
END
variants each_tensor 3 0x020000 0x02010101 <<END
repeats *w 0=ffffff 8=$word$word$word
repeats *w 0=ffffff 16=$word
END
variants may_be_batched 1 1,2,0 1,2,1 <<END
repeats 0w 16=$word
varies 8 *w
END
variants sm90_xmma_fprop_taps 1 0x7f0000000000,0x7f0100000000 0x7f0000000000,0x620000000700 <<END
repeats 0w 16=$word$word
repeats 0w 8=$word$word$word
END
variants by_increment 1 -64,0x7f0000000000 <<<"repeats 8w 0=$word"
# The trace says that the site moves with the first pointer, so in the other variant neither may.
variants either_output 1 1,2,0 1,2,1 <<END
repeats 0w 16=$word
repeats 8w 0=$word$word$word
END

cp cubin patched
overwrite patched 0x30 '\xfa\xfa' # In e_flags, where either version of the ABI has the architecture.
expect 0 "$helpers/list_dependences" patched
same "the verdicts for an unknown GPU" "$(cut -d' ' -f2- out | sort -u)" "varies *w"
start=$(readelf -SW cubin 2>/dev/null | awk '/ \.text\.nvjet_product / { sub(/.*PROGBITS/, ""); print $2 }')
overwrite cubin "0x$start" '\xff\x7f'
expect 0 "$helpers/list_dependences" cubin
has out '^nvjet_product: varies \*w$'
