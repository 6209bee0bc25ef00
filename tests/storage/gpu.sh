#!/bin/bash
# Real recordings: size limits, a hung kernel, a forked child, and fifty kills at random moments.
# shellcheck source=tests/storage/replaying.sh
. "$(dirname "$0")/replaying.sh"
need_gpu
"${NVCC:-nvcc}" -arch=native -lineinfo "$tests/storage/rounds.cu" -o rounds || fail "cannot build the program"
export XDG_CACHE_HOME=$scratch/cache
limit=$((1 << 20))

record() {
    timeout -s KILL 40 "$racetape" record -o run.tape --pool 1M --repeats record --engine "$@"
}

# Each of these cases: ENGINE [NUMBER]
whole() {
    expect 0 record "$1" -- ../rounds racy 3
    hazards_in run.tape >"../racy.$1"
    has "../racy.$1" '^race,shared,error'
    : >"../clean.$1"
}

# 400 rounds are more than 2 MB.
stopping() {
    expect 0 record "$1" --max-size 1M -- ../rounds clean 400
    has out '^done'
    has err 'reached --max-size'
    (($(bytes_in run.tape) <= limit)) || fail "the trace has $(bytes_in run.tape) bytes"
    expect 0 "$racetape" verify run.tape
    same "the hazards" "$(hazards_in run.tape)" ""
}

dropping() {
    expect 0 record "$1" --max-size 1M --keep-last -- ../rounds racy 400
    (($(bytes_in run.tape) <= limit)) || fail "the trace has $(bytes_in run.tape) bytes"
    expect 0 "$racetape" verify run.tape
    same "the hazards" "$(hazards_in run.tape)" "$(cat "../racy.$1")"
    records_in run.tape
    has records 'limit kind=2'
    has records 'launch id=800 '
}

forking() {
    expect 0 record "$1" --timeout 15 -- ../rounds fork 1
    expect 0 "$racetape" verify run.tape
}

timing_out() {
    expect 124 record "$1" --timeout 6 -- ../rounds hang 1
    records_in run.tape
    has records 'stall launch=3 cause=1'
    has records 'waiter launch=3'
}

interrupting() {
    local status=0
    start --pool 1M --engine "$1" --timeout 30 -- ../rounds hang 1
    sleep 0.5
    kill -INT "$launcher"
    wait "$launcher" || status=$?
    same "the status" $status 130
    records_in run.tape
    has records 'stall launch=3 cause=2'
}

killing() {
    local modes=(clean racy) limits=() status=0
    local mode=${modes[$2 % 2]}
    (($2 % 4 < 2)) || limits=(--max-size 1M --keep-last)
    start --pool 1M --engine "$1" --timeout 30 "${limits[@]}" -- ../rounds "$mode" 1000000
    sleep "0.$((RANDOM % 8))$((RANDOM % 10))"
    kill -KILL "$program"
    wait "$launcher" || status=$?
    same "the status" $status 137
    expect_nothing_invented run.tape "../$mode.$1"
    has run.tape.err 'cut short'
    ! grep 'chunks are missing\|no recorded launch' run.tape.err || fail "the trace has lost its middle"
}

side_by_side whole\ {inline,binary}
# Beside many others, a process would take longer to start CUDA than its timeout lasts.
side_by_side {timing_out,interrupting,forking}\ {inline,binary}
side_by_side killing\ {inline,binary}\ {1..25}
side_by_side {stopping,dropping}\ {inline,binary}
