#!/bin/bash
# Recordings of stores.cu with --values-at: same values are infos in every output, and in shards too.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/probes/marks.sh
. "$tests/probes/marks.sh"

for engine in inline binary; do
    tape=$tests/samples/values/$engine.tape
    expect 0 "$racetape" analyze "$tape" -o $engine.db
    expect_marks $engine.db
    for shard in 0 1; do
        expect 0 "$racetape" analyze "$tape" --shard $shard/2 -o $engine.$shard
    done
    expect 0 "$racetape" merge -o $engine.merged $engine.?
    expect_marks $engine.merged
done

expect 1 "$racetape" report inline.db --show-infos
has out '^  values +always the same$'
has out '^  values +differ, such as 0x[0-9a-f]+ and 0x[0-9a-f]+$'
expect 1 "$racetape" report inline.db --format json
same "the verdicts in JSON" \
    "$(jq -c '[.hazards[] | [.severity, .witnesses[0].same_values]] | unique' out)" \
    '[["error",false],["info",true]]'
expect 0 "$racetape" explain inline.db "$(ask inline.db "SELECT id FROM hazards WHERE variable = 'flag'")"
has out '^Why: .*only the same values'

# Where a record of a clash is lost, or a launch was not compared, nothing is harmless.
for kind in 33 34; do
    expect 0 "$edit_trace" "$tests/samples/values/inline.tape" without$kind.tape lose $kind
    expect 0 "$racetape" analyze without$kind.tape -o without$kind.db
    same "the infos without records of kind $kind" \
        "$(ask without$kind.db 'SELECT infos FROM summary')" 0
done
