#!/bin/bash
# Whichever allocation or write fails, a command gives the right result or a clear error.
# FAULT_TRIALS=all tries every one, and not just some of each command.
# shellcheck source=tests/probes/simulated.sh
. "$(dirname "$0")/../probes/simulated.sh"
cp "$build/tests/faults/sweep" bin # It looks for the launcher beside itself.

# sweep COMMAND...: in the directory "work", whose files are the earlier ones. It is empty afterwards.
sweep() {
    echo "== $*"
    (cd work && ../bin/sweep "${FAULT_TRIALS:-40}" "$@") ||
        fail "under faults: $*"
    rm -rf work && mkdir work
}

mkdir work
small=$tests/samples/loop_carried_scalar.tape
streams=$tests/samples/cross_stream_no_event.inline.tape
expect 0 "$racetape" analyze "$small" -o small.db
expect 0 "$racetape" analyze "$streams" -o streams.db
for shard in 0 1; do
    expect 0 "$racetape" analyze "$streams" -o part$shard.db --shard $shard/2
done
expect 0 "$racetape" suppress streams.db 1 --reason known -o known.txt
echo 'class=api reason=handled' >>known.txt
for digest in 1 2; do
    script run$digest.txt "launch a 5 5; launch b $digest 1; pass 2 64 3; pass 1 64 3"
    expect 0 "$racetape" check -o digests$digest -- run$digest.txt
done

cp streams.db work/run.db
sweep analyze "$small" -o run.db --force -j 1
sweep analyze "$tests/samples/lock_missing_release.inline.tape" -o run.db --force -j 3
sweep analyze "$streams" -o run.db --force -j 1 --memory 1M
sweep analyze "$tests/samples/values/inline.tape" -o run.db --force -j 1
cp part1.db work/part.db
printf '#!/bin/sh\n"%s" merge -fo ../merged.db part.db ../part1.db && cmp ../merged.db ../streams.db\n' \
    "$racetape" >verifier && chmod +x verifier
VERIFIER=../verifier sweep analyze "$streams" -o part.db --force -j 1 --shard 0/2
cp part0.db work/run.db.resume
sweep analyze "$streams" -o run.db --force -j 1 --follow --patience 0
cp small.db work/run.db
sweep merge -o run.db --force ../part0.db ../part1.db

sweep report ../streams.db --suppressions ../known.txt --baseline ../small.db
for format in text json sarif html; do
    sweep report ../small.db --format $format
done
sweep explain ../small.db 1
sweep check -j 1 -- ../run1.txt
sweep confirm ../small.db 1 -- ../run1.txt
for format in text json; do
    sweep diff ../small.db ../streams.db --format $format
    sweep diff ../digests{1,2}/run.db --format $format
done
for format in table csv json; do
    sweep query ../small.db 'SELECT * FROM hazards' --format $format
done
cp known.txt work
sweep suppress ../small.db 1 --reason harmless -o known.txt
sweep suppress ../small.db all --by line --reason harmless -o new.txt
for command in info verify dump; do
    sweep $command "$streams"
done
