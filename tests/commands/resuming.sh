#!/bin/bash
# An analysis that follows a growing trace, is interrupted, or spills gives the same database.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"

alike() {
    cmp plain.db "$1" || fail "$1 differs from a plain analysis"
    [ ! -e "$1.resume" ] || fail "$1.resume is left"
}

join_samples all.tape
expect 0 "$racetape" analyze all.tape -o plain.db
expect 0 "$racetape" analyze all.tape -o spilled.db --memory 1M -j 3
alike spilled.db
# A sanitizer cannot even start in so little address space.
confined=(prlimit --as=$((16 << 30)) "$racetape")
if "${confined[@]}" --version &>/dev/null; then
    expect 0 "${confined[@]}" analyze all.tape -o confined.db --memory 1M -j 3
    alike confined.db
fi
TMPDIR=$scratch/missing expect 2 "$racetape" analyze all.tape -o bad.db --memory 1M
has err 'cannot spill to a file in .*missing: No such file'
expect 2 "$racetape" analyze all.tape -o bad.db --memory lots
has err 'takes a size'
same "what is left of spilling" "$(find . -name '.racetape-*')" ""

# The .resume file outgrows the limit on files, and the database does not.
expect 0 "$edit_trace" "$tests/samples/stream_double_buffer.tape" long.tape repeat 1500
expect 0 "$racetape" analyze long.tape -o plain.db --force
(
    trap '' XFSZ
    ulimit -f $(($(wc -c <plain.db) / 1024 + 8))
    "$racetape" analyze long.tape -o cramped.db
) 2>err
has err 'cramped.db.resume: '
alike cramped.db

for sample in cross_stream_no_event lock_missing_release.inline; do
    rm -rf growing.tape ./*.db
    "$racetape" analyze growing.tape -o followed.db --follow 2>follower &
    follower=$!
    expect 0 "$edit_trace" "$tests/samples/$sample.tape" growing.tape trickle 60
    wait $follower || fail "--follow failed: $(cat follower)"
    expect 0 "$racetape" analyze growing.tape -o plain.db
    alike followed.db
done

# A trace that lacks its end keeps the follower waiting until it is killed.
cp -r all.tape open.tape && rm -r open.tape/run follower
"$racetape" analyze open.tape -o resumed.db --follow 2>follower &
follower=$!
await grep -qs 'hazards in the first' follower
expect 1 "$racetape" report resumed.db
has out 'the trace is not whole'
expect 2 "$racetape" analyze open.tape -o resumed.db --force
has err 'another analysis with the same output'
kill -9 $follower && wait $follower 2>/dev/null
cp resumed.db.resume stale.db.resume

# Launches with a saved result are not read again, so damage to their packets changes nothing.
cp -r all.tape/run open.tape
expect 0 "$racetape" analyze open.tape -o plain.db --force
segment=$(find open.tape -name '*.seg' -size +20k | sort | tail -n 1)
overwrite "$segment" $(($(wc -c <"$segment") - 400)) damage
expect 0 "$racetape" analyze open.tape -o resumed.db
has err 'resuming from resumed.db.resume'
alike resumed.db
expect 3 "$racetape" verify open.tape

sample=$tests/samples/loop_carried_scalar.fixed.tape
expect 0 "$racetape" analyze "$sample" -o plain.db --force
expect 0 "$racetape" analyze "$sample" -o stale.db
alike stale.db
echo precious >mine.db.resume
expect 2 "$racetape" analyze "$sample" -o mine.db
same "a file in the place of the .resume file" "$(cat mine.db.resume)" precious

rm -r open.tape/run
expect 0 "$racetape" analyze open.tape -o patient.db --follow --patience 0.3s
has err 'has not grown for 0.3 s'
expect 2 "$racetape" analyze missing.tape -o missing.db --follow --patience 0
same "what a failed analysis leaves" "$(find . -name 'missing*')" ""
