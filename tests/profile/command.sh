#!/bin/bash
# racetape profile: statuses, streams, files, and a message for each obstacle.
# shellcheck source=tests/profile/mocked.sh
. "$(dirname "$0")/mocked.sh"
one_kernel=$'context\nlaunch _Z4stepPf 4 64 10 2000 1000'

expect 0 "$profiler" --help
has out '^Usage: racetape profile'
for usage in '' '-o run.prof' '-- true' '--show run.prof -o other.prof' '--show run.prof true'; do
    # shellcheck disable=SC2086
    expect 125 "$profiler" $usage
    has err "see 'racetape profile --help'"
done
for interval in 31 -1 often 2147483649 ''; do
    expect 125 "$profiler" -o run.prof --interval "$interval" -- true
    has err 'from 32 to'
done
touch not-executable
expect 127 "$profiler" -o run.prof -- no-such-program
expect 126 "$profiler" -o run.prof -- ./not-executable
RACETAPE_CUPTI=$scratch/missing expect 125 "$profiler" -o run.prof -- true
has err 'cannot find CUPTI at .*missing. Install'
CUDA_INJECTION64_PATH=/other/tool.so expect 125 "$profiler" -o run.prof -- true
has err 'another tool is already attached'
MOCK_NO_GPU=1 expect 125 "$profiler" -o run.prof -- true
has err 'no GPU'
MOCK_SUBSCRIBED=1 play 125 <<<"$one_kernel"
has err 'cannot profile: .*Detach any other profiler'
RACETAPE_CUPTI=$scratch/not-executable play 125 <<<"$one_kernel"
has err 'cannot profile: .*not-executable.*Install'
expect 125 "$profiler" -o missing/run.prof -- true
has err 'cannot create missing/run.prof: No such file'
same "what failed runs left" "$(echo *)" "err not-executable out"

expect 7 "$profiler" -o 'with space.prof' sh -c 'cat; echo two >&2; exit 7' <<<one
same "the program's output" "$(cat out)" one
has err '^two$'
has err 'no CUDA kernel ran'
expect 0 "$profiler" --show 'with space.prof'
has out '^Program: +sh -c cat; echo two'

play 0 <<<"$one_kernel"
same "standard output" "$(cat out)" ""
has err '^Kernels: +20.0 us in 10 launches, or 30.0 us with'
has err '^ +20.0 us +100.0% +10 .* binary .* step$'
grep -v ^Program err >printed
expect 0 "$profiler" --show run.prof
same "the saved tables" "$(grep -v ^Program out)" "$(cat printed)"
"$profiler" --show run.prof >/dev/full 2>err && fail "a full disk went unnoticed"

cp run.prof before.prof
expect 125 "$profiler" -o run.prof -- true
has err 'exists; --force'
MOCK_SUBSCRIBED=1 play 125 <<<"$one_kernel"
cmp run.prof before.prof || fail "a failed run changed the old profile"
echo thesis >precious
mkdir folder
for kept in precious folder /dev/null; do
    expect 125 "$profiler" -o $kept --force -- true
    has err 'will not replace'
done
same "what is no profile" "$(cat precious)" thesis

play 137 <<<"$one_kernel"$'\nkill _Z4stepPf'
has err 'step$'
same "what is left of the parts" "$(echo run.prof*)" run.prof

play 0 <<<$'launch evil\e[2J\xc2\x9b\xff%s\xc3\xa9 1 1 1 1 1'
has err ' evil\\x1b\[2J\\x9b\\xff%sé$'

for i in $(seq 20); do echo "launch kernel_$i 1 1 1 ${i}000 0"; done >script
play 0 <script
has err '^and 5 more'
expect 0 "$profiler" --show run.prof
same "the order of kernels" "$(grep -o '_[0-9]*$' out | tr -d _ | xargs)" "$(seq 20 -1 1 | xargs)"

# racetape hands over to this program, and record takes what it wrote.
expect 0 "$racetape" profile -o run.prof --force -- "$mocks/mock_program" <<<"$one_kernel"
touch libsanitizer-public.so
RACETAPE_SANITIZER=$scratch expect 0 "$racetape" record -o run.tape --profile run.prof --budget 100x -- true
expect 0 "$racetape" dump run.tape
has out 'timing.*_Z4stepPf'
RACETAPE_SANITIZER=$scratch expect 125 "$racetape" record -o other.tape --profile precious -- true
has err 'precious is not a profile'
