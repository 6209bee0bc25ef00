#!/bin/bash
# Warps that send nothing are replayed as they ran, and one that strays among them is not.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
need_gpu
build_programs predicted || fail "cannot build the program"
line=$(grep -n '// HAZARD' "$tests/gpu/predicted.cu" | cut -d: -f1)

for name in ${NAMES:-line plane volume ragged streams graph}; do
    expect 0 timeout 60 "$racetape" check --engine inline -o "$name" -- "$programs/predicted" "$name" 0
    expect 1 timeout 60 "$racetape" check --engine inline -o "$name.stray" -- \
        "$programs/predicted" "$name" 1
    same "the engine of $name" "$(ask "$name/run.db" 'SELECT engine FROM kernels')" inline
    same "the rows of $name" "$(ask "$name.stray/run.db" 'SELECT space, kind, line1, line2 FROM hazards')" \
        "global,WAW,$line,$line"
    [ "$(cat "$name"/run.tape/*/*.seg | wc -c)" -le 400000 ] || fail "little of $name was predicted"
done
