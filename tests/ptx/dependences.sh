#!/bin/bash
# What decides the events of small kernels, as their PTX shows it.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
rewrite=$(dirname "$racetape")/tests/ptx/rewrite
[ -x "$rewrite" ] || skip "this racetape has no recorder"
expect 0 "${NVCC:-nvcc}" -ptx -arch=sm_90 "$tests/ptx/dependences.cu" -o compiled.ptx

# agrees SOURCE PTX
agrees() {
    expect 0 "$(toolkit_ptxas)" -O0 -arch sm_90 "$2" -o module.cubin
    expect 0 "$rewrite" -d "$2" module.cubin
    sed -E 's/=(ff){128}$/=(ff){128}/' err | sort >found
    awk -F'[ (]' '/^(KERNEL|\.entry) / { print $2 ":" substr(last, 3) } { last = $0 }' "$1" | sort >wanted
    diff wanted found || fail "the dependences of $1 differ"
}

agrees "$tests/ptx/dependences.cu" compiled.ptx
agrees "$tests/ptx/dependences.ptx" "$tests/ptx/dependences.ptx"

expect 0 "$rewrite" -d compiled.ptx
has err '^map_as_argument: varies \*w$' # Without a cubin, its place is not known.
