#!/bin/bash
# The SARIF report. SARIF_SCHEMA names the schema to validate against; .ci/run fetches it.
# shellcheck source=tests/support/databases.sh
. "$(dirname "$0")/../support/databases.sh"

# sarif STATUS NAME OPTION...: keeps the report as NAME.sarif.
sarif() {
    expect "$1" "$racetape" report "$2.db" --format sarif "${@:3}"
    cp out "$2.sarif"
}

# holds FILTER JSON: of the last report's run.
holds() {
    same "$1" "$(jq -c ".runs[0] | $1" out)" "$2"
}

database racy blocks_write_back source '/my work/build/../src/é#1.cu'
sarif 1 racy --source-root '/my work/'
holds .originalUriBaseIds '{"SRCROOT":{"uri":"file:///my%20work/"}}'
holds '.results[0].locations[].physicalLocation.artifactLocation' '{"uri":"src/%C3%A9%231.cu","uriBaseId":"SRCROOT"}'
holds '.results[0] | [.ruleId, .level, .baselineState, .suppressions]' '["race","error",null,null]'
holds '.results[0] | [(.locations + .relatedLocations)[].physicalLocation.region.startLine]' '[14,22,27]'
holds '.results[0].partialFingerprints[]' "\"$(ask racy.db 'SELECT fingerprint FROM hazards WHERE id = 1')\""
sarif 1 racy --source-root /my
holds '.results[0].locations[].physicalLocation.artifactLocation' '{"uri":"file:///my%20work/src/%C3%A9%231.cu"}'

joined mixed blas_unchecked_copy loop_carried_scalar
database old loop_carried_scalar
echo 'library=libcublas reason=reads ahead' >team.supp
sarif 1 mixed --baseline old.db --suppressions team.supp
holds '[.results[] | [.level, .baselineState, .suppressions[].justification]]' \
    '[["error","new"],["error","unchanged"],["warning","new","reads ahead"]]'
holds '.results[1].message.text | test(" Fix: .*__syncthreads")' true
holds '.results[2].locations[0] | [.message.text, .physicalLocation.region.startLine]' '["call into libcublas",22]'

database unchecked bulk_tensor_map kernel 'k<{lambda()#1}>[a](1)'
sarif 3 unchecked
holds '[.results, (.invocations[0].toolExecutionNotifications[-1].message.text | split(" is ")[0])]' \
    '[[],"k<{{lambda()#1}}>[a] (1)"]'

join_samples all.tape
expect 0 "$racetape" analyze all.tape -o all.db
sarif 1 all
holds '.results | length' "$(ask all.db 'SELECT count(*) FROM causes')"
holds '[.results[] | ., .properties.sameCause[]?] | length' "$(ask all.db 'SELECT count(*) FROM hazards')"

[ -n "${SARIF_SCHEMA:-}" ] || skip "the rest passed, but SARIF_SCHEMA names no schema to validate against"
for report in *.sarif; do
    expect 0 jsonschema -i "$report" "$SARIF_SCHEMA"
done
jq '.runs[0].results[0].level = "info"' racy.sarif >invalid.json
expect 1 jsonschema -i invalid.json "$SARIF_SCHEMA"
