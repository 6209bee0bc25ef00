#!/bin/bash
# A side without a line of its own takes the user's line of Python, in every output.
# shellcheck source=tests/python/playing.sh
. "$(dirname "$0")/playing.sh"

# places NAME: of its errors and warnings.
places() {
    ask "$1/run.db" "SELECT DISTINCT class, line1, line2, occurrences FROM hazards
        WHERE severity != 'info' ORDER BY line1, line2" | xargs
}

fingerprints() {
    ask "$1/run.db" 'SELECT fingerprint FROM hazards ORDER BY line1' | xargs
}

# Two races between the same two kernels.
cat >streams <<'END'
def first():
    operators.run()  # produce
    operators.run()  # consume
    player.finish()
def second():
    a = operators.run()
    b = operators.run()
    player.finish()
first(), second(), second()
END
check two '"cross_stream_no_event"' <streams
cp out report
same "the races" "$(places two)" 'race,4,5,1 race,8,9,2'
has report '^  write +.*/two.py:4 by thread'
has report '^ +\| operators.run\(\)  # produce'
has report '^ +first at .*/two.py:4$'
has report '^ +<module> at .*/two.py:11$'
lacks report 'operators.py|ceval|libffi'
expect 0 "$racetape" explain two/run.db 2
has out '^Why: The launch at line 8 and the launch at line 9 '
has out '!! read at line 9'
expect 1 "$racetape" report two/run.db --format sarif
same "the results of SARIF" "$(jq -r '.runs[0].results[].locations[0].physicalLocation
    | "\(.artifactLocation.uri):\(.region.startLine)"' out | xargs)" 'two.py:4 two.py:8'
expect 1 "$racetape" report two/run.db --format json
same "the frame of the package" "$(jq -r '.hazards[0].witnesses[0].launch_stack[]
    | select(.function == "run") | "\(.line) \(.system)"' out)" '3 true'

# Each has a fingerprint of its own, which outlasts other lines, comments and another directory.
read -r one other <<<"$(fingerprints two)"
[ "$one" != "$other" ] || fail "two races have one fingerprint"
mkdir moved
{ echo && sed 's/# .*/# other words/' streams; } | check moved/two '"cross_stream_no_event"'
same "the fingerprints after a move" "$(fingerprints moved/two)" "$one $other"
check bare '"cross_stream_no_event"' --no-source <streams
same "the fingerprints without source" "$(fingerprints bare)" "$one $other"
"$racetape" dump bare/run.tape >text
lacks text 'operators.run'
for by in fingerprint line; do
    expect 0 "$racetape" suppress two/run.db 1 --by $by --reason known -o $by.supp
    expect 1 "$racetape" report two/run.db --suppressions $by.supp --format json
    same "what is suppressed by $by" "$(jq -c '[.hazards[].suppressed]' out)" '["known",null]'
done

# A kernel with lines keeps them, and its copy takes that of Python.
check lined '"cross_stream_no_event", True' <streams
same "the race of kernels with lines" "$(places lined)" "race,8,12,3"
check copy '"stream_result_copied_early", True' <<'END'
operators.run()
player.finish()
END
same "the sides of a copy's race" "$(ask copy/run.db "SELECT file GLOB '*.py', line, work
    FROM witness_sides ORDER BY side" | xargs)" '0,5, 1,4,copy'

# Duplicate launches share their check, but not their lines.
for sample in uninit:uninit_copy_too_short bounds:bounds_one_past_the_end; do
    check repeats "'${sample#*:}'" <<'END'
for _ in range(3):
    operators.run(), player.finish()
operators.run(), player.finish()
END
    same "the lines of $sample" "$(ask repeats/run.db "SELECT class, line1, launch, w.variable
        FROM hazards h JOIN witnesses w ON hazard = h.id ORDER BY line1" | xargs)" \
        "${sample%:*},4,1,allocation at repeats.py:4 ${sample%:*},5,4,allocation at repeats.py:5"
done

# A race within a kernel is one fault, whoever launches it.
check within '"loop_carried_scalar"' <<'END'
operators.run(), player.finish()
operators.run(), player.finish()
END
same "the race within a kernel" "$(places within)" 'race,3,3,2'
has out '^  read +.*/within.py:3 \(offset 0x[0-9a-f]+\) by thread'
has out 'compile them with nvcc -lineinfo'

check backward '"cross_stream_no_event"' <<'END'
torch.autograd.backward(player.launch)
torch.autograd.backward(player.launch)
player.finish()
END
same "the race of two backward passes" "$(places backward)" 'race,3,4,1'

# Without a line of the user's, a side stays the instruction that it is.
expect 1 "$racetape" check -fo none -- ./python -c \
    'import player; player.begin("cross_stream_no_event"); player.finish()'
same "the places without the user" "$(ask none/run.db 'SELECT file1, function1 FROM hazards')" \
    ',"produce(int const*, int*)"'
