#!/bin/bash
# What each engine tells of the values of stores, against the labels in values.cu.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
helpers=$(dirname "$racetape")/tests
[ -x "$helpers/cubin/write_sites" ] || skip "this racetape has no recorder"

# Reads a line, a uniformity and a value, and names each value after the first line that has it.
name_values() {
    sort -u | sort -n | awk '{ print $1, $2, $2 == "thread" ? "" : $3 in first ? first[$3] : first[$3] = $1 }'
}

values() {
    awk "$(<"$tests/cubin/fields.awk")"'
        /^frame / { line[field("id")] = field("line") }
        /^site .* operation=2 / { print line[field("frame")], field("value") }' | while read -r line value; do
        among=(thread block launch)
        echo "$line ${among[value & 3]} $value"
    done | name_values
}

awk 'sub(/.* \/\/ stores /, "") { print NR, $0 }' "$tests/cubin/values.cu" | name_values >wanted
has wanted '^12 launch 8$'
for architecture in sm_80 sm_90; do
    rm -rf tape && mkdir tape
    expect 0 "${NVCC:-nvcc}" -cubin -arch=$architecture -lineinfo -o cubin "$tests/cubin/values.cu"
    expect 0 "$helpers/cubin/write_sites" cubin tape
    "$racetape" dump tape 2>/dev/null | values | diff wanted - ||
        fail "the binary engine's values for $architecture"
done
expect 0 "${NVCC:-nvcc}" -ptx -arch=sm_90 -lineinfo -o ptx "$tests/cubin/values.cu"
expect 0 "$helpers/ptx/rewrite" -f ptx
values <err | diff wanted - || fail "the inline engine's values"
