#!/bin/bash
# What confirm makes of simulated runs. tests/probes/gpu.sh has real ones.
# shellcheck source=tests/probes/simulated.sh
. "$(dirname "$0")/simulated.sh"
for name in loop_carried_scalar blocks_write_back blas_unchecked_copy; do
    expect 0 "$racetape" analyze "$tests/samples/$name.tape" -o $name.db
done

# confirm STATUS RUN...: of the hazard in `race`.
confirm() {
    local run=0 lines
    for lines in "${@:2}"; do script "run$((++run))" "$lines"; done
    expect "$1" "$racetape" confirm "${race[@]}" -- run
    same "the runs that were not made" "$(echo run?)" 'run?'
    same "what was left behind" "$(ls tmp)" ''
}
race=(loop_carried_scalar.db 1)
late='pass 2 64 3; pass 1 64 3' early='pass 1 64 2; pass 2 64 3' alike='pass 1 64 3; pass 2 64 3'

# twice STATUS RUN RUN
twice() {
    confirm "$@" "${@:2}"
}

twice 1 "launch k 1 1; $late" "launch k 2 2; $early"
has out '^Run 1 delayed the read by thread \(32,0,0\) of block \(0,0,0\): it came last\.$'
has out '^Order: +flipped'
has out '^Values: +the read got 0x3 in run 1 and 0x2 in run 2'
has out '^Results: +changed: launch 1, of k, stored something else'
has err '^option --digests$'
has err '^option --internal-delay=0,200000000,1,1024,[0-9]+,0,1,0,32,[0-9]+,1,1,0,0$'
has err '^option --internal-delay=1,'

twice 3 "launch k 1 1; $late" "launch k 1 1; $early"
has out '^Results: +the same, as far as digests show'
# The first two digests are equal by chance.
for digests in '2 1' '1 2'; do
    confirm 1 "launch k 1 1; $late" "launch k 1 1; $early" \
        "launch k ${digests% *} 1; $late" "launch k ${digests#* } 1; $early"
    has out '^Results: +changed: launch 1, of k'
done
confirm 3 "launch k 1 1; $late; launch z 4 4" "launch k 1 1; $early; launch z 4 4" \
    "launch k 1 1; $late; launch z 5 5" "launch k 1 1; $early; launch z 4 4"
has out '^Results: +vary even with the same delay: launch 2, of z'
confirm 0 "launch k 1 1; $late" "launch k 1 1; $alike"
has out '^Results: +unchanged'
twice 1 "launch k 1 1; $late; exit 7" "launch k 1 1; $early"
has out 'exited with 7 and with 0'
confirm 1 "launch k 1 1; $late" "launch k 2 2; $early" "launch k 1 1; $late" "launch k 3 3; $early"
has out 'vary with the same delay too'
confirm 3 "launch k 1 1; $late" "launch k 2 2; $alike" "launch k 4 4; $late" "launch k 2 2; $alike"
has out '^Results: +vary even with the same delay'
confirm 1 "launch k 1 1; $late; launch z 4 4" "launch k 2 2; $early; launch z 5 5" \
    "launch k 1 1; $late; launch z 6 6" "launch k 2 2; $early; launch z 7 7"
twice 3 "launch k 1 1; $late; launch z 4 4" "launch k 1 1; $alike; launch z 5 5"
has out '^Results: +differ elsewhere'
twice 3 "launch k 1 1; $late; launch z" "launch k 1 1; $early; launch z"
has out '^Results: +not known'
confirm 3 "launch k 1 1; $early" "launch k 2 2; $early"
has out '^Order: +not flipped'
has out 'longer --delay'
confirm 3 'launch k 1 1; pass 1 64 0; pass 2 320 0' 'launch k 1 1'
has out 'the two touched different addresses'
has out 'it was not seen'

# Both runs store the same two values, and only the order tells which stays.
race=(blocks_write_back.db "$(ask blocks_write_back.db "SELECT fingerprint FROM hazards WHERE kind = 'WAW'")" --delay 3s)
confirm 1 'launch k 1 1; pass 2 8 5; pass 1 8 6' 'launch k 1 1; pass 1 8 6; pass 2 8 5'
has out '^Values: +one stored 0x6 and the other 0x5'
has err '^option --internal-delay=0,3000000000,0,'
confirm 0 'launch k 1 1; pass 2 8 5; pass 2 264 7; pass 1 8 5; pass 1 264 7' \
    'launch k 1 1; pass 1 264 7; pass 1 8 5; pass 2 264 7; pass 2 8 5'
# The compiler has split each store, and only the part with the race's byte is delayed.
byte=$(($(grep -oP -m1 'internal-delay=0,3000000000,0,\K[0-9]+' err) % 256 + 256))
rest="pass 1 $((byte + 4)) 7; pass 2 $((byte + 4)) 7" other="pass 2 $((byte + 4)) 7; pass 1 $((byte + 4)) 7"
confirm 1 "launch k 1 1; $rest; pass 2 $byte 5; pass 1 $byte 6" "launch k 1 1; $other; pass 1 $byte 6; pass 2 $byte 5"
has out '^Order: +flipped'
for bytes in 0 8; do # An atomic, and a wider store.
    confirm 3 "launch k 1 1; pass 2 8 5 $bytes; pass 1 8 6" "launch k 1 1; pass 1 8 6; pass 2 8 5 $bytes"
    has out '^Values: +not comparable'
done

confirm 2
for wrong in 'loop_carried_scalar.db 9:has no hazard' 'blas_unchecked_copy.db 1:is no race between two threads' \
    'missing.db 1:cannot read' 'loop_carried_scalar.db 1 --delay soon:--delay takes'; do
    read -ra words <<<"${wrong%%:*}"
    expect 2 "$racetape" confirm "${words[@]}" -- run
    has err "${wrong#*:}"
done

# --values-at hands on the places of races between writes.
script plain 'launch k'
expect 0 "$racetape" record --values-at blocks_write_back.db --output one.tape -- plain
has err '^option --internal-compare=[0-9]+$'
expect 0 "$racetape" check --values-at=loop_carried_scalar.db -- plain
has err 'no race between two writes'
expect 125 "$racetape" record --values-at missing.db --output two.tape plain
has err 'cannot read missing.db'

# then_launcher COMMAND: what it does after each run from now on. $2 is the trace.
mv bin/racetape-record bin/simulate
then_launcher() {
    printf '#!/bin/sh\n"%s" "$@"\n%s\n' "$PWD/bin/simulate" "$1" >bin/racetape-record
    chmod +x bin/racetape-record
}
race=(loop_carried_scalar.db 1)
# A trace that cannot be removed is not taken for the next run's.
then_launcher "touch \"\$2/foreign\""
twice 1 "launch k 1 1; $late" "launch k 2 2; $early"
has out '^Order: +flipped'
then_launcher 'kill -KILL $$'
confirm 2 "launch k 1 1; $late"
has err 'the recording failed, so nothing is confirmed'
