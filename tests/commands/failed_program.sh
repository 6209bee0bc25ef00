#!/bin/bash
# Every report shows that the program failed, and a crash is never clean.
# shellcheck source=tests/support/databases.sh
. "$(dirname "$0")/../support/databases.sh"
database clean loop_carried_scalar.fixed

# shows NAME STATUS FAILURE ENDING
shows() {
    expect "$2" "$racetape" report "$1.db" --allow-unchecked
    has out "^Summary: .*; the program $3\$"
    has out "^Program: .*\\($4\\)\$"
    expect "$2" "$racetape" diff clean.db "$1.db"
    expect "$2" "$racetape" report "$1.db" --format json
    same "the failure in JSON" "$(jq -r .summary.failure out)" "$3"
    expect "$2" "$racetape" report "$1.db" --format html
    has out "\"ending\":\"$4\""
    expect "$2" "$racetape" report "$1.db" --format sarif
    jq -r '.runs[0].invocations[0] | .executionSuccessful,
        (.toolExecutionNotifications[] | "\(.level): \(.message.text)")' out >invocation
    has invocation '^false$'
    has invocation "^error: The program $3"
}

database crashed loop_carried_scalar.fixed status 139
shows crashed 4 crashed 'failed with status 139: Segmentation fault'
expect 4 "$racetape" diff clean.db crashed.db
has out '^The program crashed, so the rest of its work was not checked'
database killed loop_carried_scalar.fixed status 137
shows killed 4 'was killed' 'failed with status 137: Killed'
database failed loop_carried_scalar.fixed status 255
shows failed 0 failed 'failed with status 255'
database late loop_carried_scalar.fixed status 124
expect 0 "$(dirname "$racetape")/tests/html/edit_database" late.db 'UPDATE recording SET timed_out = 1'
shows late 4 'timed out' 'ended at the timeout'

database racy loop_carried_scalar status 134
expect 1 "$racetape" report racy.db
expect 0 "$racetape" report clean.db --format sarif
same "the success of a sound run" "$(jq '.runs[0].invocations[0].executionSuccessful' out)" true
