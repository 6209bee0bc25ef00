#!/bin/bash
# What the recorder does with launches that are left out, against a mock of the driver. The mock
# prints "a+" for a launch that sends packets, "a-" for one with idle patches, and else the name.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/recorder/mocked.sh
. "$tests/recorder/mocked.sh"

# play IMAGE 'OPTIONS' 'ACTIONS' PRINTED OMISSIONS [UNFINISHED]: a fault at the end shows those.
play() {
    local options actions
    read -ra options <<<"$2"
    read -ra actions <<<"$3"
    expect 0 "$racetape" record -f -o tape --repeats record --pool 64K "${options[@]}" -- \
        "$mocks/play_launches" "$1" binary "${actions[@]}" fault
    same "what runs in $1 $2 $3" "$(xargs <out | sed 's/racetape_plain_/clone_/g')" "$4"
    "$racetape" dump tape >text 2>err
    same "the omissions in $1 $2 $3" "$(sed -n 's/^launch .* omission=\(.\).*/\1/p' text | tr -d '\n')" "$5"
    [ -n "${6:-}" ] || same "the senders in $1 $2 $3" \
        "$(grep -B 1 '^  ' text | sed -n 's/^warp launch=\([0-9]*\).*/\1/p' | sort -nu | xargs)" \
        "$(sed -n 's/^launch id=\([0-9]*\) .* omission=0.*/\1/p' text | xargs)"
    same "the unfinished launches in $1 $2 $3" \
        "$(sed -n 's/^stall launch=\([0-9]*\) cause=3$/\1/p' text | xargs)" "${6:-}"
}

play binary '' 'a b' 'patch a+ b+' 00
play binary '-s 2 -c 1' 'a b a b a' 'patch unpatch a b patch a+ unpatch b a' 22022
same "the records of kernels" "$(awk '/^kernel/ { print $2 }' text | xargs)" 'id=1 id=2 id=1'
same "the launches without a stack" "$(grep -c '^launch.* stack=0 ' text)" 4
play binary '--kernel-name-exclude a --kernel-name-exclude b' 'a b cuStreamBeginCapture' 'a b' 11
play binary '--profile-from-start off' 'a cudaProfilerStart a cuProfilerStop a' \
    'patch unpatch a patch a+ unpatch a' 303

# The budget learns from the drain what a launch costs, and has it paid from the time between.
play binary '--budget 1x' 'a a b pause a b' 'patch a+ unpatch a patch b+ unpatch a b' 04044
play inline '--budget 1000000x' 'a a pause a' 'a+ a+ a+' 000

# No code is changed beside a running kernel or in a capture, and a captured launch does not count.
play binary '-c 1' 'a busy b b idle' 'patch a+ b- b-' 022
play binary '-s 1 -c 1' 'a cuStreamBeginCapture a b cuStreamEndCapture b' 'patch unpatch a patch b+' 20

# Other threads hold nothing back once their calls have returned.
expect 0 "$racetape" record -f -o tape --repeats record -c 320 -- "$mocks/play_launches" binary binary threads b
same "what runs after the threads" "$(tail -n 2 out | xargs)" 'unpatch b'

# A module whose kernel is in a graph keeps its patches. The nodes of one launch share their data.
play binary '-s 4 -c 2' 'a cuStreamBeginCapture a b cuStreamEndCapture graph:ab graph:ab graph:ab a' \
    'patch unpatch a patch a- b- a+ b+ a+ b+ a-' 22220022
play binary '-c 1' 'a b cuGraphAddKernelNode b' 'patch a+ unpatch b patch b-' 022

play inline '-s 1 -c 1' 'grow a a grow a b' 'clone_a1 a+1 clone_a2 clone_b' 2022
play inline '-s 3 -c 1' 'graph:ab graph:ab graph:ab' 'a+ b+ a+ b+ a+ b+' 222022
UNWANTED=b play inline '--kernel-name a' 'a b graph:ba' 'a+ b b a+' 0110
play inline '--kernel-name-exclude ?' 'a b' 'a b' 11

# A kernel's clone is loaded only while nothing runs, and launches of it are not in flight.
play inline '-s 1 -c 1' 'a busy b a idle' 'clone_a b+ clone_a' 202 2

for image in binary inline; do
    patch=$([ $image = inline ] || echo 'patch ')
    play $image '--sample-blocks 3 --space shared' a "${patch}a+" 0
    has text '^launch .* block_step=3 only_space=1 '
    same "the sampled blocks in $image" \
        "$(grep -B 1 '^  ' text | sed -n 's/^warp.* block=\([0-9]*\).*/\1/p' | xargs)" '0 1 6'
    # Nodes that a graph did not have when it was instantiated are described once, as they launch.
    play $image '' 'instantiate graph:abab graph:abab destroy graph:ababa' \
        "$patch$(printf 'a+ b+ %.0s' {1..6})a+" 0000000000000
    same "the edges in $image" \
        "$(sed -n 's/^graph_edge .*from=0x\(.\) to=0x\(.\) .*/\1\2/p' text | xargs)" '00 01 02 12 04 34 03 23'
    same "the engine of $image" "$(sed -n 's/^kernel .* engine=\([^ ]*\).*/\1/p' text | sort -u)" \
        "$([ $image = inline ] && echo 2 || echo 1)"
    for told in 'fault cuCtxSynchronize' ''; do
        play $image '' "a busy b a $told" "${patch}a+ b+ a+" 000 '2 3'
    done
done

# A call that takes the fast path still ends what happened in it, and still tells of its failure.
for options in '' '--kernel-name ?'; do
    read -ra options <<<"$options"
    expect 0 "$racetape" record -f -o tape --repeats record "${options[@]}" -- "$mocks/play_launches" binary binary \
        a a graph:a graph:b graph:a a cudaGetDevice cuFuncGetName exhaust cudaGetDevice cuFuncGetName b
    "$racetape" dump tape >text
    same "the launches of graphs" "$(sed -n 's/^graph_launch id=\(.\).*/\1/p' text | xargs)" '1 2 3'
    same "the graphs of launches" "$(sed -n 's/^launch .*graph.launch=\(.\).*/\1/p' text | xargs)" \
        '0 0 1 2 3 0 0'
    same "the stacks of launches" "$(grep '^launch ' text | grep -o 'stack=[0-9]*' | uniq | wc -l)" 3
    same "the failed launches" "$(grep '^launch_failed' text)" 'launch_failed launch=7'
    same "the failed calls" "$(sed -n 's/^api_error .*function=\([^ ]*\).*/\1/p' text | xargs)" \
        'cudaGetDevice cuFuncGetName cudaLaunchKernel'
done
