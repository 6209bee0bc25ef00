#!/bin/bash
# Each option leaves out the launches that it should, in both engines. The program computes the
# same, and exactly the races in the rest are found.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
need_gpu
arch=sm_$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader | head -n 1 | tr -d .)
if ! "${NVCC:-nvcc}" -arch="$arch" -lineinfo "$tests/selection/marked.cu" -o marked -ldl 2>err; then
    ! grep -q 'nvToolsExt.h' err || skip "this toolkit has no NVTX"
    fail "cannot build the program: $(cat err)"
    exit
fi

# The omission of each launch, the spaces with a race, and the options.
runs=(
    '1001101 global,shared --kernel-name *_race,scale<3>'
    '1100000 global --kernel-name-exclude kns=fill,regex=shared_'
    '2200202 global -s 2 -c 4 --launches-per-kernel 1'
    '0300333 global --nvtx-range setup --nvtx-range step'
    '3333003 none --profile-from-start off'
    '0000000 shared --space shared'
    '0000000 global --space global --sample-blocks 4'
)

record() {
    local options
    read -r _ _ options <<<"${runs[$1]}"
    read -ra options <<<"$options"
    timeout 60 "$racetape" record --engine "$2" --pool 1M -o "$1.$2.tape" "${options[@]}" -- \
        ./marked >"$1.$2.out" 2>&1
    echo "exit $?" >>"$1.$2.out"
}

for run in "${!runs[@]}"; do
    record "$run" inline &
    record "$run" binary &
done
wait

# field_of TRACE FIELD: of all launches, joined.
field_of() {
    "$racetape" dump "$1" | sed -n "s/^launch .* $2=\([0-9]*\).*/\1/p" | tr -d '\n'
}

for run in "${!runs[@]}"; do
    read -r omissions spaces options <<<"${runs[$run]}"
    for engine in inline binary; do
        name=$run.$engine what="$options with the $engine engine"
        same "the output of $what" "$(cat "$name.out")" $'24576\nexit 0'
        same "the omissions of $what" "$(field_of "$name.tape" omission)" "$omissions"
        expect 0 "$racetape" verify "$name.tape"
        expect 0 "$racetape" analyze "$name.tape" -o "$name.db"
        found=$(ask "$name.db" "SELECT DISTINCT iif(class = 'race', space, class) FROM hazards
                                ORDER BY 1" | paste -sd,)
        same "the hazards of $what" "${found:-none}" "$spaces"
    done
done
for engine in inline binary; do
    same "the sampling of the $engine engine" "$(field_of "6.$engine.tape" block_step)" 4444444
    same "the engine" "$(ask "6.$engine.db" 'SELECT DISTINCT engine FROM kernels')" "$engine"
done
