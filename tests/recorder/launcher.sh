#!/bin/bash
# record and check with a fake driver: statuses, streams, and a message for each obstacle.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
driver=$(dirname "$racetape")/tests/recorder/libcuda.so.1
if [ ! -e "$driver" ]; then
    expect 125 "$racetape" record -o run.tape -- true
    has err 'no recorder.*CUDA Toolkit'
    expect 2 "$racetape" check -- true
    exit
fi
touch libsanitizer-public.so not-executable
export RACETAPE_SANITIZER=$scratch TMPDIR=$scratch/tmp
mkdir tmp

if ! PATH=$PATH:/sbin ldconfig -p | grep -q libcuda.so.1 && [ -z "${LD_LIBRARY_PATH:-}" ]; then
    expect 125 "$racetape" record -o run.tape -- true
    has err 'no GPU: the NVIDIA driver is not installed.*Record on a machine'
fi
LD_LIBRARY_PATH=$(dirname "$driver")${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
export LD_LIBRARY_PATH
expect 125 "$racetape" record -o no-gpu.tape -- true
has err 'no GPU.*nvidia-smi'
expect 2 "$racetape" check -- true

export FAKE_GPU=1
RACETAPE_SANITIZER=$scratch/missing expect 125 "$racetape" record -o run.tape -- true
has err 'cannot find the Sanitizer library at .*missing. Install'
CUDA_INJECTION64_PATH=/other/tool.so expect 125 "$racetape" record -o run.tape -- true
has err 'another tool is already attached.*/other/tool.so.*unset'
expect 127 "$racetape" record -o run.tape -- no-such-program
expect 126 "$racetape" record -o run.tape -- ./not-executable
expect 2 "$racetape" check -- no-such-program
for size in 63K 1.5M -1 lots 1T ''; do
    expect 125 "$racetape" record -o run.tape --pool "$size" -- true
    has err 'from 64K to 64G'
done
[ ! -e run.tape ] || fail "a run that never started left a trace"

for size in 1M 1m 1MiB '1 MB' 1500K 1048576; do
    expect 0 "$racetape" record -o run.tape --force --pool "$size" -- printenv RACETAPE_POOL_BYTES
    same "the pool of $size" "$(cat out)" 1048576
done
expect 0 "$racetape" record -fo run.tape --no-source -- printenv RACETAPE_NO_SOURCE
RACETAPE_NO_SOURCE=1 expect 1 "$racetape" record -fo run.tape -- printenv RACETAPE_NO_SOURCE
expect 3 "$racetape" check --no-source -- printenv RACETAPE_NO_SOURCE
has out '^1$'
expect 125 "$racetape" record -o run.tape -- true
has err 'exists; --force'
mkdir -p precious/work && touch precious/work/thesis
expect 125 "$racetape" record -o precious --force -- true
[ -e precious/work/thesis ] || fail "--force deleted what is no trace"

expect 7 "$racetape" record -o 'with space.tape' sh -c 'cat; echo two >&2; exit 7' <<<one
same "the program's output" "$(cat out)" one
has err '^two$'
expect 0 "$racetape" verify 'with space.tape'
# shellcheck disable=SC2016
expect 137 "$racetape" record -o killed.tape -- sh -c 'kill -9 $$'

expect 3 "$racetape" check -- true
has out 'No kernel was recorded'
expect 4 "$racetape" check -- sh -c 'exit 125'
same "what check left behind" "$(ls tmp)" ""
expect 3 "$racetape" check -o kept -- echo $'=1+1 \e[2J "x", \xff\xc3\xa9'
same "what check kept" "$(echo kept/*)" "kept/run.db kept/run.tape"
expect 3 "$racetape" report kept/run.db
has out 'Program: echo =1\+1 \\x1b\[2J "x", .*$'
expect 3 "$racetape" report kept/run.db --format json
same "the command in JSON" "$(jq -r .summary.command out)" $'echo =1+1 \e[2J "x", \xc3\xa9'
expect 2 "$racetape" check -o kept -- true
expect 2 "$racetape" check -o kept --force -- no-such-program
expect 0 "$racetape" verify kept/run.tape
expect 4 "$racetape" check -o kept --force -- false

# Whatever keeps racetape from finding itself is not called a missing recorder.
cp "$racetape" removed
exec 9<removed
rm removed
expect 125 /proc/self/fd/9 record -o removed.tape -- true
has err 'cannot find the directory that racetape is in: No such file'
