#!/bin/bash
# check reads its suppressions and its baseline before it runs the program.
# shellcheck source=tests/support/databases.sh
. "$(dirname "$0")/../support/databases.sh"

echo 'class=race' >bad.supp
expect 2 "$racetape" check -o kept --suppressions bad.supp -- touch ran
has err '^racetape: bad.supp:1: no reason'
expect 2 "$racetape" check -o kept --baseline bad.supp -- touch ran
has err 'not a racetape database'
[[ ! -e ran && ! -e kept ]] || fail "check went on after a bad file"

"$racetape" record --help >/dev/null 2>&1 || skip "the rest passed, but this racetape has no recorder"
fake_gpu
database racy blocks_write_back
echo 'class=race reason=known' >good.supp
expect 3 "$racetape" check --suppressions good.supp --baseline racy.db -- true
has out '^Baseline: 0 new, 0 fixed, 0 unchanged, 2 not covered$'
has err 'good.supp:1: note'
expect 3 "$racetape" check --format sarif -- true
same "the success of a run without kernels" "$(jq '.runs[0].invocations[0].executionSuccessful' out)" false
