# shellcheck shell=bash
# What the test scripts share. They run in a scratch directory, go on after a failed expectation,
# and fail at the end. RACETAPE is the program under test.
set -u
tests=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
racetape=$(realpath "${RACETAPE:-$tests/../build/racetape}")
# shellcheck disable=SC2034
edit_trace=$(dirname "$racetape")/tests/commands/edit_trace
scratch=$(mktemp -d)
# A file and no variable, so that a failure in a subshell, such as $(ask ...), counts too.
failure_log=$scratch.failures
cd "$scratch" || exit 99

leave() {
    local status=$?
    chmod -R u+w "$scratch"
    if has_failed; then
        printf 'What failed:\n%s\n' "$(<"$failure_log")"
        status=1
    fi
    rm -rf "$scratch" "$failure_log"
    exit $status
}
trap leave EXIT

fail() {
    echo "FAILED: $*" >&2
    echo "- ${*%%$'\n'*}" >>"$failure_log"
}

has_failed() {
    [ -e "$failure_log" ]
}

# Bash calls this. Without it, a misspelt check would only print a message.
command_not_found_handle() {
    fail "there is no command $1"
    return 127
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

# lacks FILE PATTERN: unlike `! grep`, it fails for a missing file or a bad pattern.
lacks() {
    local found
    found=$(grep -E -- "$2" "$1")
    [ $? = 1 ] || fail "'$2' in $1:"$'\n'"$found"
}

# same WHAT ACTUAL WANTED
same() {
    [ "$2" = "$3" ] || fail "$1 is '$2', not '$3'"
}

# ask DATABASE SQL: the rows as CSV, without a heading.
ask() {
    local table
    table=$("$racetape" query "$1" "$2" --format csv && echo .) || fail "cannot ask $1: $2"
    table=${table%.} # The dot kept $(...) from dropping empty rows at the end.
    printf %s "${table#*$'\n'}"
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

# side_by_side 'FUNCTION [ARGUMENTS]'...: each in a directory of its own, AT_ONCE or 16 at a time.
side_by_side() {
    local case words
    (
        for case; do
            (($(jobs -rp | wc -l) < ${AT_ONCE:-16})) || wait -n
            read -ra words <<<"$case"
            (mkdir "$case" && cd "$case" && "${words[@]}" && touch ended) >"$case.log" 2>&1 &
        done
        wait
    )
    for case; do
        [ -e "$case/ended" ] || fail "$case did not end well"
        [[ -e $case/ended && $(<"$case.log") != *FAILED* ]] || echo "$case: $(<"$case.log")"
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
    local source name
    for source in "$tests"/cases/*.cu; do
        name=${source##*/}
        echo "${name%.cu}"
        [[ $(<"$source") != *FIXED* ]] || echo "${name%.cu}.fixed"
    done
}

# engines_of_case BUILD: those that can give its verdict. cuBLAS has no PTX for the inline one.
engines_of_case() {
    local text
    text=$(<"$tests/cases/${1%%.*}.cu")
    [[ $text = *$'\n// engine: inline'* ]] || echo binary
    [[ $text = *cublas* || $text = *$'\n// engine: binary'* ]] || echo inline
}

# sample_of BUILD ENGINE: its name in tests/samples.
sample_of() {
    [ "$2" = binary ] && echo "$1" || echo "$1.$2"
}

# join_samples TRACE: makes one trace of the processes of all but the largest sample.
join_samples() {
    local trace traces=()
    for trace in "$tests"/samples/*.tape; do
        [[ $trace == */slab100.tape ]] || traces+=("$trace")
    done
    "${edit_trace%/*}/join_traces" "$1" "${traces[@]}" || fail "cannot join the samples"
}

# is_unchecked BUILD DATABASE: whether unchecked.txt lists the build, for any engine or for this one.
is_unchecked() {
    local build engine
    while read -r build engine; do
        [ "$build" = "$1" ] || continue
        [[ -z $engine || $engine = "$(ask "$2" 'SELECT max(engine) FROM kernels')" ]] && return 0
    done <"$tests/cases/unchecked.txt"
    return 1
}

# expect_verdict BUILD DATABASE: holds the database against the labels in the case's source.
expect_verdict() {
    local name=${1%%.*} class space lines
    local source=$tests/cases/$name.cu serious="FROM hazards WHERE severity != 'info'"
    read -r _ _ class space <"$source"
    # After a kernel's fault, the program's next call fails too.
    [ "$class" != bounds ] || serious+=" AND kind != 'cudaErrorIllegalAddress'"
    # What a failed copy should have written is then read.
    [ "$class" != api ] || serious+=" AND class != 'uninit'"
    if is_unchecked "$1" "$2"; then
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
    env nvidia-smi -L 2>/dev/null | grep -q '^GPU' || skip "this machine has no GPU"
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
