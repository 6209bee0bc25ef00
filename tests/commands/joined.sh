#!/bin/bash
# All samples as the processes of one trace. One process meets them all, which suits a sanitizer.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"

join_samples all.tape
expect 0 "$racetape" analyze all.tape -o all.db -j 4
same "the classes" "$(ask all.db "SELECT DISTINCT class FROM hazards ORDER BY 1" | xargs)" \
    "api barrier bounds race uninit"
same "the races without a remedy" "$(ask all.db "SELECT count(*) FROM hazards
    LEFT JOIN explanations ON hazard = id WHERE class = 'race' AND remedy IS NULL")" 0
for format in text html json sarif; do
    expect 1 "$racetape" report all.db --format $format
    has out 'loop_carried_scalar\.cu'
done
