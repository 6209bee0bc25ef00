#!/bin/bash
# Which accesses are dropped if they are redundant, and which of them form a group.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
rewrite=$(dirname "$racetape")/tests/ptx/rewrite
[ -x "$rewrite" ] || skip "this racetape has no recorder"

# rewritten OPTION...: leaves a line in the file lookups for each, with its kernel, space and group.
rewritten() {
    expect 0 "${NVCC:-nvcc}" -ptx -arch=sm_90 "$@" "$tests/ptx/redundancy.cu" -o source.ptx
    expect 0 "$rewrite" source.ptx
    mv out rewritten.ptx && mv err steps
    awk -F'[ (,;]+' '/\.entry/ { kernel = $3 } /^mov.u32 %rt_group/ { group = $3 }
        /^\/\/ racetape_is_redundant/ { sub(/.*_/, "", $2); print kernel, $2, group }' \
        rewritten.ptx >lookups
}

groups() {
    awk -v kernel="$1" '$1 == kernel { print $3 }' lookups | xargs
}

# optional_sites KERNEL: how many sites have steps that may be dropped.
optional_sites() {
    sed -n "s/^$1 .* site=\([0-9]*\) flags=33 .*/\1/p" steps | sort -u | wc -l
}

rewritten -lineinfo
same "the kernels that drop" "$(cut -d' ' -f1,2 lookups | sort -u | xargs)" \
    "$(sed -n 's/.*\.entry \(\(global\|shared\)_[a-z_]*\)(/\1 \2/p' source.ptx | sort | xargs)"
same "the groups of an unrolled loop" "$(groups global_unrolled)" '0 0 0 0'
same "its sites" "$(optional_sites global_unrolled)" 1
same "the groups of two pointers" "$(groups global_two_tables)" '0 1 0 1'
same "their sites" "$(optional_sites global_two_tables)" 2
same "the lookups for two fields" "$(groups global_fields)" 0
same "their sites" "$(optional_sites global_fields)" 2
same "the conditions of guarded lookups" "$(grep -c '^global_\(guarded\|merge\) .* flags=\(33\|289\) condition_bit' steps)" 0

rewritten
same "the groups without lines" "$(groups global_unrolled)" '0 1 2 3'

for kernel in global_search shared_tiles; do
    expect 0 "$(toolkit_ptxas)" -arch sm_90 --entry $kernel rewritten.ptx -o module.cubin
done
