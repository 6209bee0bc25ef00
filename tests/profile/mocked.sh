# shellcheck shell=bash
# What the tests of racetape profile share: the mock of CUPTI stands in for the GPU.
# shellcheck source=tests/support/shell.sh
. "$(dirname "${BASH_SOURCE[0]}")/../support/shell.sh"
profiler=$(dirname "$racetape")/racetape-profile
mocks=$(dirname "$racetape")/tests/profile
[ -x "$mocks/mock_program" ] || skip "this racetape has no profiler"
export RACETAPE_CUPTI=$mocks/libcuda.so.1 MOCK_BUS=$((1000 + $$)) LC_ALL=C.UTF-8
export LD_LIBRARY_PATH=$mocks${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

# play STATUS [OPTION...]: profiles the script on standard input into run.prof.
play() {
    expect "$1" "$profiler" -o run.prof --force "${@:2}" -- "$mocks/mock_program"
}

# rows KERNEL TAG: the kernel's rows of that kind in run.prof, without the tag.
rows() {
    awk -v kernel="$1" -v tag="$2" '$1 == "kernel" { ours = $NF == kernel }
        ours && $1 == tag { sub(/^[a-z]+ /, ""); print }' run.prof
}
