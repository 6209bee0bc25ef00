#!/bin/bash
# Leaving work out never adds a hazard. The traces are simulated from the samples.
# shellcheck source=tests/support/databases.sh
. "$(dirname "$0")/../support/databases.sh"

serious() {
    ask "$1" "SELECT fingerprint FROM hazards WHERE severity != 'info' ORDER BY 1"
}

# adds_nothing SAMPLE EDIT VALUE
adds_nothing() {
    database edited "$@"
    same "what $* adds" "$(serious edited.db | comm -23 - wanted)" ""
    [ ! -s err ] || fail "$*: $(cat err)"
}

for tape in "$tests"/samples/*.tape; do
    sample=$(basename "$tape" .tape)
    [[ $sample != slab* && $sample != predicted* ]] || continue
    database whole "$sample"
    serious whole.db >wanted
    read -r launches blocks < <(ask whole.db 'SELECT count(*), max(recorded_blocks) FROM launches' | tr , ' ')
    [ "$blocks" -le 2 ] || adds_nothing "$sample" step 2
    for ((launch = 1; launches > 1 && launch <= launches && launch <= 4; launch++)); do
        adds_nothing "$sample" omit $launch
        adds_nothing "$sample" stop $launch
        [ $launch = "$launches" ] || adds_nothing "$sample" drop $launch
    done
done
