# shellcheck shell=bash
# What the test scripts share. They run in a scratch directory, go on after a failed expectation,
# and fail at the end. RACETAPE is the program under test.
set -u
tests=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
racetape=$(realpath "${RACETAPE:-$tests/../build/racetape}")
# shellcheck disable=SC2034
edit_trace=$(dirname "$racetape")/tests/commands/edit_trace
scratch=$(mktemp -d)
failures=0
cd "$scratch" || exit 99

leave() {
    local status=$?
    chmod -R u+w "$scratch"
    rm -rf "$scratch"
    exit $((failures ? 1 : status))
}
trap leave EXIT

fail() {
    echo "FAILED: $*"
    failures=$((failures + 1))
}

skip() {
    echo "skipped: $*"
    exit 77
}

# expect STATUS COMMAND...: leaves the command's output in the files out and err.
expect() {
    local wanted=$1 status=0
    shift
    "$@" >out 2>err || status=$?
    [ "$status" = "$wanted" ] || fail "exit $status, not $wanted: $*"$'\n'"$(head -n 40 out err)"
}

# has FILE PATTERN
has() {
    grep -Eq -- "$2" "$1" || fail "no '$2' in $1:"$'\n'"$(head -n 40 "$1")"
}

# same WHAT ACTUAL WANTED
same() {
    [ "$2" = "$3" ] || fail "$1 is '$2', not '$3'"
}

# ask DATABASE SQL: the rows as CSV, without a heading.
ask() {
    "$racetape" query "$1" "$2" --format csv | tail -n +2
}

# overwrite FILE OFFSET BYTES: in place. BYTES may have the escapes of printf.
overwrite() {
    printf %b "$3" | dd of="$1" bs=1 seek=$(($2)) conv=notrunc status=none
}

# await COMMAND...: until it succeeds.
await() {
    local deadline=$((SECONDS + 60))
    until "$@"; do
        ((SECONDS < deadline)) || { fail "it never came true: $*" && return 1; }
        sleep 0.01
    done
}

# From now on, the launcher finds a fake driver and an empty Sanitizer API.
fake_gpu() {
    touch "$scratch/libsanitizer-public.so"
    LD_LIBRARY_PATH=$(dirname "$racetape")/tests/recorder${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    export LD_LIBRARY_PATH RACETAPE_SANITIZER=$scratch FAKE_GPU=1
}

toolkit_ptxas() {
    echo "$("${NVCC:-nvcc}" --dryrun -E -x cu /dev/null 2>&1 | sed -n 's/^..._HERE_=//p')/ptxas"
}

# The builds of all cases: NAME, and NAME.fixed where there is one.
case_builds() {
    for source in "$tests"/cases/*.cu; do
        basename "$source" .cu
        ! grep -q FIXED "$source" || echo "$(basename "$source" .cu).fixed"
    done
}

# engines_of_case BUILD: those that can give its verdict. cuBLAS has no PTX for the inline one.
engines_of_case() {
    local source=$tests/cases/${1%%.*}.cu
    grep -q '^// engine: inline' "$source" || echo binary
    grep -q cublas "$source" || echo inline
}

# sample_of BUILD ENGINE: its name in tests/samples.
sample_of() {
    [ "$2" = binary ] && echo "$1" || echo "$1.$2"
}

# join_samples TRACE: makes one trace of the processes of all but the largest sample.
join_samples() {
    local part count=1000
    mkdir "$1" && cp -r "$tests/samples/heap_reuse.tape/run" "$1"
    for part in "$tests"/samples/*.tape/process-*; do
        [[ $part == */slab100.tape/* ]] || cp -r "$part" "$1/process-$((count++))"
    done
    chmod -R u+w "$1"
}

# expect_verdict BUILD DATABASE: holds the database against the labels in the case's source.
expect_verdict() {
    local name=${1%%.*} class space lines
    local source=$tests/cases/$name.cu serious="FROM hazards WHERE severity != 'info'"
    read -r _ _ class space <"$source"
    if grep -Eqx "$1( $(ask "$2" 'SELECT max(engine) FROM kernels'))?" "$tests/cases/unchecked.txt"; then
        expect 3 "$racetape" report "$2"
        expect 0 "$racetape" report "$2" --allow-unchecked
        has out 'Kernels that are unchecked'
    elif [ "$class" = clean ] || [ "$1" = "$name.fixed" ]; then
        expect 0 "$racetape" report "$2"
    else
        expect 1 "$racetape" report "$2"
        same "the class of $1" "$(ask "$2" "SELECT DISTINCT class, space $serious")" "$class,$space"
        lines=$(ask "$2" "SELECT line1 $serious AND file1 GLOB '*/$name.cu'
                          UNION SELECT line2 $serious AND file2 IS NOT NULL" | xargs)
        same "the lines of $1" "$lines" "$(grep -n '// HAZARD' "$source" | cut -d: -f1 | xargs)"
    fi
}

need_gpu() {
    nvidia-smi -L 2>/dev/null | grep -q '^GPU' || skip "this machine has no GPU"
    "$racetape" record --help >/dev/null 2>&1 || skip "this racetape has no recorder"
    exec {gpu_lock}<"$tests/gpu"
    flock --shared "$gpu_lock"
}

# For a script that fills the GPU's memory or times it, since make runs tests side by side.
need_gpu_alone() {
    need_gpu
    flock --exclusive "$gpu_lock"
}

# build_programs TARGET...: they appear in $programs, which is kept from run to run.
programs=${PROGRAMS:-/tmp/racetape-programs-$(id -u)}
build_programs() {
    mkdir -p "$programs" && [ -O "$programs" ] &&
        MAKEFLAGS='' flock "$programs" make -s -k -j "$(nproc)" -C "$programs" \
            -f "$tests/gpu/programs.mk" TESTS="$tests" "$@"
}
