#!/bin/bash
# A kernel to which the runtime is linked has the shared memory that it has when compiled as a whole.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
built=$(dirname "$racetape")/tests
[ -x "$built/ptx/rewrite" ] || skip "this racetape has no recorder"
ptxas=$(toolkit_ptxas)
export XDG_CACHE_HOME=$scratch/cache TMPDIR=$scratch/tmp
mkdir tmp
expect 0 "${NVCC:-nvcc}" -ptx -arch=sm_90 -lineinfo "$tests/ptx/linking.cu" -o source.ptx
expect 0 "$ptxas" -arch sm_90 source.ptx -o original.cubin

# layout KERNEL: of assembled.cubin.
layout() {
    rm -rf tape && mkdir tape
    expect 0 "$built/cubin/write_sites" assembled.cubin tape
    "$racetape" dump tape 2>/dev/null | awk -v kernel="name=\"$1\"" '
        /^variable .* space=1 / { variables = variables " " $3 " " $5 " " $6 }
        /^kernel / && index($0, kernel) { sub(/.* shared_start/, ""); print $1, $2, variables }
        /^kernel / { variables = "" }'
}

mapfile -t kernels < <(grep -oP '\.entry \K\w+' source.ptx)
for kernel in "${kernels[@]}"; do
    rm -f library.ptx
    expect 0 "$built/ptx/rewrite" -k '*' -l library.ptx -e "$kernel" source.ptx original.cubin
    mv out module.ptx && mv err steps
    same "the runtime of $kernel" "$([ -e library.ptx ] && echo linked || echo joined)" "${kernel%%_*}"
    [ -e library.ptx ] || continue
    expect 0 "$built/images/assemble" -l -L library.ptx "$ptxas" module.ptx sm_90 "$kernel"
    has out "^$kernel [1-9]"
    has assembled.cubin racetape_state
    # An array stands for several variables, which the rewriter lists.
    layout "$kernel" | sed "s/name=\"racetape_shared\".*/$(sed -n 's/^variable //p' steps | paste -sd' ')/" >linked
    has linked '^=1024 shared_end='
    cp library.ptx runtime.ptx && cp module.ptx caller.ptx
    expect 0 "$built/ptx/rewrite" -e "$kernel" source.ptx original.cubin
    mv out module.ptx
    expect 0 "$built/images/assemble" -l "$ptxas" module.ptx sm_90
    same "the shared memory of $kernel" "$(<linked)" "$(layout "$kernel")"
done

expect 0 "$built/ptx/rewrite" -l unused.ptx source.ptx original.cubin
[ ! -e unused.ptx ] || fail "a module with several kernels is linked"

# ptxas places exported variables first.
cat >exported.ptx <<'END'
.version 8.0
.target sm_90
.address_size 64
.shared .align 4 .b8 inner[16];
.weak .shared .align 4 .b8 weak[32];
.visible .shared .align 4 .b8 visible[64];
.visible .entry exported(.param .u64 out)
{
.reg .b32 %r<4>;
.reg .b64 %rd;
.shared .align 4 .b8 own[128];
ld.param.u64 %rd, [out];
mov.u32 %r0, own;
mov.u32 %r1, inner;
mov.u32 %r2, weak;
mov.u32 %r3, visible;
st.global.v4.u32 [%rd], {%r0, %r1, %r2, %r3};
ret;
}
END
expect 0 "$built/ptx/rewrite" -l library.ptx exported.ptx
merged=$(sed -n 's/^variable //p' err | paste -sd' ')
expect 0 "$ptxas" -arch sm_90 -lineinfo exported.ptx -o assembled.cubin
same "the variables from the kept PTX" "$(layout exported | grep -o 'name=.*')" "$merged"
same "their addresses" "$(grep -oP '(name|address)=\K\S+' <<<"$merged" | xargs)" \
    'weak 0x400 visible 0x420 own 0x460 inner 0x4e0'

# The library is compiled once for all threads, even without a cache.
printf '#!/bin/sh\necho "$*" >>"%s/runs"\nexec "%s" "$@"\n' "$scratch" "$ptxas" >ptxas
chmod +x ptxas
expect 1 "$built/images/assemble" -L runtime.ptx ./ptxas caller.ptx sm_90
has out '^cannot run .*nvlink: No such file'
ln -s "${ptxas%/*}/nvlink" nvlink
: >runs
XDG_CACHE_HOME=$scratch/runs expect 0 "$built/images/assemble" -t -L runtime.ptx ./ptxas caller.ptx sm_90
same "the library's compilations" "$(grep -c maxrregcount runs)" 1
same "the temporary files" "$(ls tmp)" ""
