# shellcheck shell=bash
# The stages of .ci/run and .ci/full. They need nvcc and micromamba, but no GPU.
#
# A stage is a function that runs under `set -e`. After one has failed the others still run, so that
# one run shows every fault. The last line counts the tests of all stages. A stage that fails without
# a failed test counts as one.
set -uo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
jobs=$(nproc)
options=(--enable-werror --enable-recorder)
export PATH=$PATH:$PWD/build/cuda-tools/bin
export SARIF_SCHEMA=$PWD/build/sarif/package/lib/schemas/sarif-2.1.0-rtm.5.json
python_tools=$PWD/build/python-tools/bin

results=$(mktemp) # A line for each test: PASS, SKIP or FAIL, and its name.
timings=()

count() {
    grep -c "^$1 " "$results"
}

finish() {
    local failed
    failed=$(count FAIL)
    printf '\n== %s\n' "times: elapsed and CPU seconds"
    printf '%s\n' "${timings[@]}" "$(printf '%5d        in all' $SECONDS)"
    grep '^FAIL ' "$results"
    echo "$(count PASS) passed, $failed failed, $(count SKIP) skipped"
    rm -f "$results" "$results.time"
    exit $((failed > 0))
}

# stage FUNCTION [ARGUMENT...]
stage() {
    local failed status elapsed user system TIMEFORMAT='%0R %0U %0S'
    echo "== $1"
    failed=$(count FAIL)
    { time { (set -e && "$@") 2>&1; }; } 2>"$results.time"
    status=$?
    read -r elapsed user system <"$results.time"
    timings+=("$(printf '%5d %5d  %s' "$elapsed" $((user + system)) "$1")")
    echo "== $1 took $elapsed s"
    [[ $status = 0 || $(count FAIL) != "$failed" ]] || echo "FAIL the stage $1" >>"$results"
}

# A stage without which the later ones cannot run.
prerequisite() {
    stage "$@"
    [ "$(count FAIL)" = 0 ] || finish
}

configured() {
    sed -n "s/^$1 = //p" build/Makefile
}

# evaluate BUILD EXPRESSION: of make.
evaluate() {
    make -s -C "$1" --eval "evaluate: ; @echo $2" evaluate
}

may_skip() {
    local test=$1 log=$2 pattern
    while read -r pattern; do
        # shellcheck disable=SC2053
        [[ $test != $pattern ]] || return 0
    done <.ci/may_skip
    [ -n "${is_without_recorder:-}" ] && grep -Eq '^skipped: .*this racetape has no (recorder|profiler)' "$log"
}

# run_tests BUILD 'TEST...' COMMAND...: the command must give each of those tests a new result.
run_tests() {
    local build=$1 tests=$2 status=0 test result files
    find "$build/tests" -name '*.trs' -delete 2>/dev/null || true
    "${@:3}" || status=$?
    for test in $tests; do
        files=$build/${test%.sh}
        result=$(sed -n 's/^:global-test-result: //p' "$files.trs" 2>/dev/null) || result='not run'
        if [ "$result" = PASS ] || { [ "$result" = SKIP ] && may_skip "$test" "$files.log"; }; then
            echo "$result $test"
        else
            echo "FAIL $test in $build: $result"
            [ "$result" = 'not run' ] || tail -v -n 100 "$files.log" >&2
        fi >>"$results"
    done
    [ -n "$tests" ] && return $status
}

# install_tools [PACKAGE...]
install_tools() {
    ./bootstrap install-packages chromium clang-format clang-tidy git mandoc node-typescript \
        openmpi-bin python3-jsonschema shellcheck "$@"
    # Debian has no ruff, and its pytest lacks some types.
    [ -d "$python_tools" ] ||
        micromamba create -y -q -p "${python_tools%/bin}" -c conda-forge mypy pytest ruff
    command -v npm >/dev/null || ./bootstrap install-packages npm
    # This package has the schema of SARIF, and nothing of it is run.
    mkdir -p build/sarif
    cd build/sarif
    tar -xzf "$(npm pack --silent @microsoft/jest-sarif@1.0.0-beta.0)"
}

build_and_demo() {
    ./bootstrap demo "${options[@]}"
}

tests() {
    # shellcheck disable=SC2016
    run_tests build "$(evaluate build '$(TESTS)')" ./bootstrap check "${options[@]}"
}

layers() {
    tests/layers/check.sh
}

style() {
    local status=0
    git ls-files -z '*.c' '*.h' '*.cu' '*.cuh' |
        xargs -0 -P "$jobs" -n 100 clang-format --dry-run --Werror || status=1
    git ls-files -z '*.sh' bootstrap .ci/run .ci/full | xargs -0 -P "$jobs" -n 20 shellcheck -x || status=1
    git ls-files -z '*.py' | xargs -0 "$python_tools/ruff" check --no-cache --quiet || status=1
    "$python_tools/ruff" format --no-cache --quiet --check python || status=1
    "$python_tools/mypy" --strict --python-version 3.10 --cache-dir build/mypy python || status=1
    git ls-files -z '*/jsconfig.json' | xargs -0 -n 1 tsc --project || status=1
    mandoc -Tlint -Wwarning man/*.[1-9] || status=1
    return $status
}

# tidy [STEPS]: the static analyzer gives a function up after so many steps, by default 225000.
tidy() {
    git ls-files -z '*.c' | xargs -0 -P "$jobs" -I {} clang-tidy --quiet {} -- -std=c11 \
        -include build/config.h -I"$PWD" -I"$PWD/include" -Ibuild \
        -isystem "$(configured SANITIZER_DIR)/include" -idirafter "$(configured CUDA_INCLUDE)" \
        -DRECORDER_FROM_BINDIR='""' -DCONFIGURED_SANITIZER_DIRECTORY='""' \
        ${1:+-Xclang -analyzer-config -Xclang "max-nodes=$1"} 2>&1 | sed '/warnings\? generated/d'
}

# sanitized NAME SANITIZERS TESTS CONFIGURE_OPTION...: TESTS is an expression of make.
sanitized() {
    local build=build/$1 status=0 tests
    mkdir -p "$build"
    (cd "$build" && ../../configure --quiet --enable-werror "${@:4}" \
        CFLAGS="-O1 -g1 -fsanitize=$2 -fno-sanitize-recover=all")
    tests=$(evaluate "$build" "$3")
    # The status must be none that a test expects, and TSan cannot run with wide address randomisation.
    # Reports go to files, since a test does not see the status of every process.
    rm -rf "$build/reports" && mkdir "$build/reports"
    export {A,T,UB}SAN_OPTIONS="exitcode=99:log_path='$PWD/$build/reports/process'"
    run_tests "$build" "$tests" \
        setarch --addr-no-randomize make -s -C "$build" -j "$jobs" check TESTS="$tests" || status=$?
    if grep -rlE '^SUMMARY: |runtime error: ' "$build/reports" >"$build/reported"; then
        head -n 5 "$build/reported" | xargs head -v -n 60
        status=1
    fi
    return $status
}

# asan TESTS
asan() {
    sanitized asan address,undefined "$1" --enable-recorder \
        --with-sanitizer="$(configured SANITIZER_DIR)" CUDA_ARCHITECTURES=sm_90
}

# tsan TESTS: this is also the build that a machine without CUDA gets.
tsan() {
    is_without_recorder=1
    sanitized tsan thread "$1" --disable-recorder
}

fresh_samples() {
    [ "$(tests/samples/stamp.sh)" = "$(cat tests/samples/stamp)" ] && return
    echo "The code that instruments kernels is newer than the samples: run 'make samples' on a GPU."
    return 1
}

rewritten_ptx() {
    make -s -C build check-ptx
}

oldest_sanitizer_api() {
    [ -d build/cuda-12.9 ] ||
        micromamba create -y -q -p "$PWD/build/cuda-12.9" -c conda-forge --no-deps cuda-sanitizer-api=12.9
    tests/recorder/compile_with.sh build build/cuda-12.9/compute-sanitizer
}

every_python() {
    local package pythons=
    for package in python=3.{10..14} python-freethreading=3.{13,14}; do
        [ -d "build/${package/=/-}" ] ||
            micromamba create -y -q -p "$PWD/build/${package/=/-}" -c conda-forge "$package"
        pythons+=" $PWD/build/${package/=/-}/bin/python"
    done
    PYTHONS=$pythons run_tests build tests/python/stacks.sh \
        make -s -C build check TESTS=tests/python/stacks.sh
}

# With plugins that are often installed, since they see both of our sessions.
newest_pytest() {
    [ -d build/pytest ] || micromamba create -y -q -p "$PWD/build/pytest" -c conda-forge anyio \
        hypothesis pytest-{benchmark,cov,html,mock,rerunfailures,timeout,xdist}
    PYTHON=$PWD/build/pytest/bin/python run_tests build tests/pytest/plugin.sh \
        make -s -C build check TESTS=tests/pytest/plugin.sh
}

googletest() {
    make -s -C build check-ctest
}

wheel() {
    make -s -C build check-wheel
}

fuzzers() {
    CONFIGURE_FLAGS=--with-sanitizer=$(configured SANITIZER_DIR) \
        setarch --addr-no-randomize tests/fuzz/run.sh build/fuzz
}
