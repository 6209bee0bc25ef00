#!/bin/bash
# Kernels that are compiled at their first launch, and binary ones that run from a copy of their
# module. The mock prints as in launches.sh, "2:" for a second module, and "@" for a bound variable.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/recorder/mocked.sh
. "$tests/recorder/mocked.sh"
nvcc=${NVCC:-nvcc}

# play IMAGE 'OPTIONS' 'ACTIONS' PRINTED
play() {
    local options actions
    read -ra options <<<"$2"
    read -ra actions <<<"$3"
    expect 0 "$racetape" record -f -o tape --pool 64K "${options[@]}" -- \
        "$mocks/play_launches" "$1" found.cubin "${actions[@]}"
    same "what runs in $2 $3" "$(xargs <out | sed 's/racetape_plain_/clone_/g')" "$4"
    expect $((${UNFINISHED:-0} ? 3 : 0)) "$racetape" dump tape
}

cat >kernels.cu <<'END'
#include <cassert>
__device__ int counter;
__constant__ int table[4];
extern "C" {
__global__ void a(int *out, int *, long) { out[atomicAdd(out + threadIdx.x, 1)] = 1; }
__global__ void b(int *out, int *, long) { out[atomicAdd(&counter, 1)] = table[2]; }
__global__ void c(int *out, void (*call)(int *), long) { call(out); }
__global__ void d(int *out, int *, long n) { assert(n); out[atomicAdd(out, 1)] = sinf(n); }
__global__ void e(int *out, int *, long) { out[atomicAdd(out, 1)] = table[1]; }
__global__ void f(int *out, int *, long) { *out = counter; }
}
END
expect 0 "$nvcc" -arch sm_90 -fatbin kernels.cu -o image
expect 0 "$(dirname "$racetape")/tests/images/find_ptx" image 90

play image '--kernel-name a' 'a a' 'patch load 2:a+ 2:a+'
same "the cubins of one kernel and the runtime" "$(find cache -name '*.cubin' | wc -l)" 2
play image '' 'grow a b grow c a' 'patch load 2:a+1 load 2:b+@counter@table c+ 2:a+2'
same "the engines" "$(sed -n 's/^kernel .* engine=\([^ ]*\).*/\1/p' out | xargs)" '2 2 1'
has out 'calls a function through a pointer'
table=$(sed -n 's/^variable .*name="\?table"\? .*address=\([^ ]*\) .*/\1/p' out)
has out "^constant_read .* address=$(printf %#x $((table + 8))) size=4"

# The binary engine records each launch that cannot have the rewritten code.
play image '' 'a &a' 'patch load 2:a+ a+'
MOCK_FAILS=ModuleLoadData play image '' 'a a' 'patch a+ a+'
has out 'did not take the rewritten module'
play image '' 'a reload a' 'patch load 2:a+ patch unload load 2:a+'
play image '' 'instantiate graph:ab update graph:ab' \
    'patch load load 2:a+ 2:b+@counter@table 2:a+ 2:b+@counter@table'
play image '' 'instantiate reverse graph:ba' 'patch b+ a+'
MOCK_FAILS=GraphExecKernelNodeSetParams_v2 play image '' 'instantiate graph:ab' 'patch load load a+ b+'

# Launches that are left out run natively, in a graph from its second launch on.
play image '-s 3 -c 1' 'a instantiate graph:a graph:a graph:a graph:a' \
    'patch load 2:clone_a load 2:a+ 2:clone_a 2:a+ 2:clone_a'
play image '-c 1' 'instantiate graph:a graph:a remove graph:a' 'patch load load 2:a+ 2:clone_a a-'
play found.cubin '-c 1' 'cuGraphAddKernelNode a a d e f' 'patch a+ copy 2:a 2:d e- f-'

# With line info a is plain. The binary engine serves for it, but not in a graph, nor once
# a launch is slow to end.
expect 0 "$nvcc" -arch sm_90 -lineinfo -fatbin kernels.cu -o lines
expect 0 "$(dirname "$racetape")/tests/images/find_ptx" lines 90
play lines '' 'a d' 'patch a+ load 2:d+'
has out 'not yet taken long enough'
play lines '--engine inline' 'a' 'patch load 2:a+'
play lines '' 'instantiate graph:a' 'patch load load 2:a+'
UNFINISHED=1 play lines '' 'busy a idle a fault' 'patch a+ load 2:a+'

# Both units have a static function and a string of the same names, and the file number 1.
cat >one.cu <<'END'
#include <cstdio>
extern __device__ int counter;
__device__ int next(int *out);
static __device__ __noinline__ void tell() { printf("one"); }
extern "C" __global__ void a(int *out, int *, long) { tell(); out[next(out)] = counter; }
END
cat >two.cu <<'END'
#include <cstdio>
__device__ int counter = 3;
static __device__ __noinline__ void tell() { printf("two"); }

__device__ int next(int *out) { tell(); return atomicAdd(out, 1); }
END
for unit in one two; do
    expect 0 "$nvcc" -arch sm_90 -rdc=true -lineinfo -fatbin $unit.cu -o $unit.fatbin
done
expect 0 "$nvcc" -arch sm_90 -dlink -fatbin one.fatbin two.fatbin -o linked --keep
mv linked.sm_90.cubin found.cubin
play linked,one.fatbin,two.fatbin '' 'a' 'patch load 2:a+@counter'
has out 'one\.cu.* line=5 '
has out 'two\.cu.* line=5 '

# A module that is compiled whole says so on a terminal, unless it is in the cache.
printf '.visible .entry %s() { ret; }\n' c d >>inline
for notices in 1 0; do
    expect 0 script -qec "'$racetape' record -fo tape --pool 64K -- '$mocks/play_launches' inline binary" /dev/null
    same "the notices" "$(grep -c 'compiling 4 kernels' out)" $notices
done
