#!/bin/bash
# diff names the launch at which two simulated runs part.
# shellcheck source=tests/probes/simulated.sh
. "$(dirname "$0")/simulated.sh"

# compare OLD NEW
compare() {
    script old.run "$1" && script new.run "$2"
    expect 0 "$racetape" check -f -o old -- old.run
    expect 0 "$racetape" check -f -o new -- new.run
    expect 0 "$racetape" diff old/run.db new/run.db --format json
    mv out json
    expect 0 "$racetape" diff old/run.db new/run.db
}

compare 'launch a' 'launch a'
same "the lines on digests" "$(grep -c Digests out) $(jq .digests json)" '0 null'
compare 'launch a' 'launch a 1 1'
has out '^Digests: only one run has them'

compare 'launch a 1 1; launch b 2 2; launch a 3 3' 'launch b 2 2; launch a 1 1; launch a 3 3'
has out '^Digests: 3 launches stored the same, 0 did not$'
same "the JSON" "$(jq -c .digests json)" '{"same":3,"unknown":0,"different":0,"parting":null}'
same "a digest" "$(ask new/run.db 'SELECT kernel, of_values FROM digests WHERE launch = 1')" b,0000000000000002

compare 'launch a 1 1; launch b 2 2; launch a 3 3' 'launch a 1 1; launch b 4 4; launch a 5 5'
has out '^The runs part at launch 2, which stored other values'
has out '^  launched +main at /src/app.cu:7'
has out '^  after +no hazard'
same "the parting" "$(jq -c '.digests.parting | [.launch, .kernel, .launch_stack[0].line]' json)" '[2,"b",7]'

compare 'launch a 1 1; launch b 2 2' 'launch a 1 9; launch b 3 3'
has out '^The runs part at launch 1, which stored the same values at other offsets'
has out '^Their values first differ at launch 2'

compare 'launch a 1 1; launch b 2 2' 'launch a 1 1'
has out '^The runs part at launch 2, which only the old run has'
compare 'launch a 1 1; launch a 2 2' 'omit a; launch a 2 2'
has out '^Digests: 1 launch stored the same, 0 did not, and 1 cannot be compared'
compare 'launch a 1 1; launch b 1 1; process; launch a 2 2' 'launch a 1 1; process; launch a 3 3; launch b 1 1'
has out '^The runs part at launch 2 \(3 in the old run\), which stored other values'

# Of the hazards, only those up to the parting are named.
expect 0 "$racetape" analyze "$tests/samples/cross_stream_no_event.tape" -o racy.db
for launch in 1 2; do
    cp racy.db same.db && cp racy.db other.db
    edit=$(dirname "$edit_trace")/../html/edit_database
    expect 0 "$edit" same.db 'INSERT INTO launch_digests SELECT id, 1, 1 FROM launches'
    expect 0 "$edit" other.db "INSERT INTO launch_digests SELECT id, 1 + (id >= $launch), 1 FROM launches"
    expect 0 "$racetape" diff same.db other.db
    has out "^  after +$( ((launch == 1)) && echo 'no hazard' || echo '[0-9a-f]{16} error: race in global')"
done
expect 0 "$edit" other.db 'UPDATE launches SET grid_x = 2 * grid_x'
expect 0 "$racetape" diff same.db other.db
has out '^Digests: 0 launches stored the same, 0 did not, and 2 cannot be compared'
