#!/bin/bash
# Leaving work out never adds a hazard. The traces are simulated from the samples.
# shellcheck source=tests/support/databases.sh
. "$(dirname "$0")/../support/databases.sh"

serious() {
    ask "$1" "SELECT fingerprint FROM hazards WHERE severity != 'info' ORDER BY 1"
}

# adds_nothing SAMPLE EDIT VALUE
adds_nothing() {
    local fingerprint
    database edited "$@"
    for fingerprint in $(serious edited.db); do
        [[ $wanted = *"$fingerprint"* ]] || fail "$* adds $fingerprint"
    done
    [ ! -s err ] || fail "$*: $(cat err)"
}

for tape in "$tests"/samples/*.tape; do
    sample=${tape##*/} sample=${sample%.tape}
    [[ $sample != slab* && $sample != predicted* ]] || continue
    database whole "$sample"
    wanted=$(serious whole.db)
    IFS=, read -r launches blocks <<<"$(ask whole.db 'SELECT count(*), ifnull(max(recorded_blocks), 0) FROM launches')"
    [ "$blocks" -le 2 ] || adds_nothing "$sample" step 2
    # No recording has a repeat whose original is left out.
    [ "$(ask whole.db 'SELECT launches_repeated FROM summary')" = 0 ] || continue
    for ((launch = 1; launches > 1 && launch <= launches && launch <= 4; launch++)); do
        adds_nothing "$sample" omit $launch
        adds_nothing "$sample" stop $launch
        [ $launch = "$launches" ] || adds_nothing "$sample" drop $launch
    done
done
