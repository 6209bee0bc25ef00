#!/bin/bash
# Whatever a program does to its process, and however recording fails, it computes what it does alone.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
need_gpu_alone
build_programs robustness robustness.ptx || fail "cannot build the program"

# All paths have spaces, racetape's own too.
build=$(dirname "$racetape")
mkdir 'my tools' 'my files'
cp "$racetape" "$build"/racetape-{record,{inject,nvtx,preload}.so,patches.fatbin} 'my tools'
cp "$programs"/robustness{,.ptx} 'my files'
racetape="$scratch/my tools/racetape"
export XDG_CACHE_HOME="$scratch/my cache"

# record STATUS MODE [OPTION...]: leaves the messages in "messages". It runs under what is in `around`.
record() {
    local program=('my files/robustness' "$2" 'my files/robustness.ptx')
    tape="my files/$engine $2.tape"
    expect 0 timeout -k 10 60 "${program[@]}"
    mv out alone
    expect "$1" timeout -k 10 120 "$racetape" record -f --engine "$engine" -o "$tape" "${@:3}" -- \
        "${around[@]}" "${program[@]}"
    same "the result of $tape" "$(cat out)" "$(cat alone)"
    mv err messages
}
around=()

# expect_launches STATUS COUNT: the status is that of the report.
expect_launches() {
    expect 0 timeout 120 "$racetape" analyze "$tape" -o "$tape.db" --force
    expect "$1" timeout 60 "$racetape" report "$tape.db"
    has out "^Coverage: $2 of $2 launch"
    same "the engine of $tape" "$(ask "$tape.db" 'SELECT DISTINCT engine FROM kernels')" "$engine"
}

for engine in ${ENGINES:-inline binary}; do
    for run in threads:128 forks:2 unloads:20 fills_memory:1; do
        record 0 "${run%:*}" --pool 64K
        expect_launches 0 "${run#*:}"
    done
    record 0 resets
    expect_launches 0 16
    for run in _exit:1 exec:2; do
        record 0 "${run%:*}"
        has messages 'cut short'
        expect_launches 3 "${run#*:}"
    done

    # The disk fills while warps wait for the pool. The first recording has filled the cache.
    around=(bash -c 'ulimit -f 1024 && exec "$@"' -)
    record 125 threads --pool 64K --repeats record
    has messages 'recording failed: cannot write the trace'
    around=()

    # The context cannot be set up.
    mv 'my tools/racetape-patches.fatbin' patches
    record 125 plain
    has messages 'recording failed: cannot load the patches'
    mv patches 'my tools/racetape-patches.fatbin'
done
