#!/bin/bash
# What the recorder does with repeats, against a mock of the driver, which prints as in launches.sh.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/recorder/mocked.sh
. "$tests/recorder/mocked.sh"

cat >kernels.cu <<'END'
__managed__ int managed_index;
extern "C" __global__ void a(int *out, int *in, long n) { if (threadIdx.x < n) out[threadIdx.x] = in[threadIdx.x]; }
extern "C" __global__ void b(int *out, int *in, long n) { out[in[threadIdx.x]] = n; }
extern "C" __global__ void c(int *out, int *in, long n) { out[atomicAdd(in, 1)] = n; }
extern "C" __global__ void d(int *out, int *in, long n) { out[managed_index] = n; }
extern "C" __global__ void e(int *out, int *in, long n) { out[n > 8 ? atomicExch(in, 1) : 0] = n; }
END
expect 0 "${NVCC:-nvcc}" -arch sm_90 -ptx kernels.cu -o inline
expect 0 "$RACETAPE_PTXAS" -arch sm_90 inline -o binary

# play 'OPTIONS' 'ACTIONS' ORIGINALS [INLINE BINARY]: the last two are what runs in each engine.
play() {
    local options actions image ran=("${@:4}")
    read -ra options <<<"$1"
    read -ra actions <<<"allocate=0x1000 allocate=0x2000 allocate=0x3000 args=0x1000,0x2000,32 $2"
    for image in ${IMAGES:-inline binary}; do
        expect 0 "$racetape" record -f -o tape --pool 64K "${options[@]}" -- \
            "$mocks/play_launches" "$image" binary "${actions[@]}"
        [ $# = 3 ] || same "what runs in $image $1 $2" \
            "$(grep -v patch out | xargs | sed 's/racetape_plain_/clone_/g')" "${ran[0]}"
        ran=("${ran[@]:1}")
        expect 0 "$racetape" dump tape
        same "the originals in $image $1 $2" "$(sed -n 's/^launch .* original=\([0-9]*\).*/\1/p' out | xargs)" "$3"
    done
}

play '' 'a a c c d d a' '0 1 0 0 0 0 1' 'a+ clone_a c+ c+ d+ d+ clone_a' 'a+ copy 2:a c+ c+ d+ d+ 2:a'
expect 0 "$racetape" analyze tape -o run.db
same "the summary" "$(ask run.db 'SELECT launches, launches_repeated, whole FROM summary')" 7,2,1
for found in 'text ^  2 of them as repeats' 'json "launches_repeated":2' 'html "repeats":2'; do
    expect 0 "$racetape" report run.db --format "${found%% *}"
    has out "${found#* }"
done

play '' 'a args=0x3000,0x2000,32 a args=0x1000,0x2000,16 a a' '0 1 0 3'
same "the moves" "$(grep '^move' out)" 'move launch=2 pointer=1 distance=8192'
play '' 'b b fill=0x3000 b fill=0x2000 b b args=0x2000,0x1000,32 a args=0x1000,0x2000,1 b b' '0 1 1 0 4 0 0 7'
# After an original in vain, the next is made only once the memory has stayed as it was.
play '' 'b fill=0x2000 b fill=0x2000 b b b fill=0x2000 b b' '0 0 0 0 4 0 6'
same "the launches that may be originals" "$(grep -c '^launch .* flags=8 ' out)" 3
play '' 'b b args=0x2080,0x2000,32 b' '0 1 0'
# Only machine code has variants.
IMAGES=binary play '' 'args=0x1000,0x2000,1 e args=0x3000,0x2000,1 e args=0x1000,0x2000,9 e e args=0x1000,0x3000,1 e' \
    '0 1 0 0 1'
same "the moves of a variant" "$(grep '^move' out)" 'move launch=2 pointer=1 distance=8192'
play '-s 2' 'a a a a' '0 0 0 3'
play '--launches-per-kernel 2' 'a b a a b' '0 0 1 0 0'
for options in '--repeats record' --digests '--max-size 1M --keep-last'; do
    play "$options" 'a a' '0 0' 'a+ a+' 'a+ a+'
done

# A node runs natively from its second launch on, unless memory decides its events. Idle patches
# send nothing only if they can be idle for all nodes.
play '' 'instantiate graph:ab graph:ab graph:abc' '0 0 1 2 1 2 0' \
    'a+ b+ clone_a b+ clone_a b+ c+' 'a+ b+ copy 2:a b- 2:a b+ c+'
