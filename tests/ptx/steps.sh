#!/bin/bash
# What the rewriter makes of PTX as people write it, and why it refuses some.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
rewrite=$(dirname "$racetape")/tests/ptx/rewrite
[ -x "$rewrite" ] || skip "this racetape has no recorder"

expect 0 "$rewrite" "$tests/ptx/steps.ptx"
mv out rewritten.ptx
sed -E 's/ (stretch|site)=[0-9]+//g; s/$/$/' err >steps
sed -n 's|^// expect: ||p' "$tests/ptx/steps.ptx" | diff - steps || fail "the steps differ"
expect 0 "${NVCC:-nvcc}" -cubin -arch=sm_90 rewritten.ptx

sed 's/$/\r/' "$tests/ptx/steps.ptx" >crlf.ptx
expect 0 "$rewrite" crlf.ptx
sed -E 's/ (stretch|site)=[0-9]+//g; s/$/$/' err | diff steps - || fail "CRLF changes the steps"

# module TARGET BEFORE BODY
module() {
    printf '.version 6.0\n.target %s\n.address_size 64\n%s\n' "$1" "$2" >module.ptx
    printf '.entry k() %s\n{\n.reg .b64 a;\n%s\n}\n' "${4:-}" "$3" >>module.ptx
}

# refused PATTERN TARGET BEFORE BODY
refused() {
    module "${@:2}"
    expect 1 "$rewrite" module.ptx
    has err "^refused: .*$1"
}

refused 'discard.global.L2' sm_80 '' 'discard.global.L2 [a], 128;'
refused 'teleport' sm_80 '' 'teleport a;'
refused 'older than sm_70' sm_61 '' 'ret;'
refused 'through a pointer' sm_80 '' 'p: .callprototype _ (); call a, (), p;'
refused 'alloca' sm_80 '' 'alloca.u64 a, 64;'
refused 'recursive' sm_80 '.func f() { call f; }' 'call f;'
refused 'elsewhere, which is not in its PTX' sm_80 '.extern .func elsewhere();' 'call elsewhere;'
refused 'lacks the label nowhere' sm_80 '' 'bra nowhere;'
refused 'cannot parse line 8' sm_80 '' '? ret;'
refused 'more registers than' sm_80 '' '.reg .b32 x<3000000>, y<3000000>;'
refused 'nests deeper than' sm_80 '' "$(printf '{%.0s' {1..2000})"

module sm_80 '' 'setmaxnreg.inc.sync.aligned.u32 240;' '.maxntid 256, 1, 1 .minnctapersm 4'
expect 0 "$rewrite" module.ptx
has out '^\.version 7\.7'
has out '^\.maxnreg 32$'
! grep -q 'setmaxnreg\|minnctapersm' out || fail "a limit on registers has stayed"

# Cut anywhere, a module is rewritten or refused.
for bytes in $(seq 0 37 "$(wc -c <"$tests/ptx/steps.ptx")"); do
    head -c "$bytes" "$tests/ptx/steps.ptx" >cut.ptx
    "$rewrite" cut.ptx >out 2>err
    [ $? -le 1 ] || fail "cut at $bytes: $(head -n 5 err)"
done
