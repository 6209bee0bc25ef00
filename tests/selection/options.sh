#!/bin/bash
# The values of record's options, what the program is told, and what the trace says.
# shellcheck source=tests/selection/playing.sh
. "$(dirname "$0")/playing.sh"

# limit_is BYTES SIZE...
limit_is() {
    for size in "${@:2}"; do
        expect 0 "$racetape" record -fo run.tape --max-size "$size" -- printenv RACETAPE_MAX_BYTES
        same "the limit of $size" "$(cat out)" "$1"
    done
}
limit_is 1048576 1M 1mb 1024k 1048576 1048576B $' 1 MiB\r\n'
limit_is 1610612736 1.5G '1.5 gib' 1536M
limit_is 549755813888 .5T
for size in 1023K 0 -1G 1e9 0x100000 inf nan G 1.2.3G '1G 2' 1GG 1,5G 16777216T ''; do
    refused 'max-size takes a size from 1M' --max-size "$size"
done

for time in 30 30s 1.5m 2H '10 min' 1d; do
    expect 0 "$racetape" record -fo run.tape --timeout "$time" -- printenv RACETAPE_HAS_TIMEOUT
done
for time in 0 -1 soon 5x 1:30 ''; do
    refused 'timeout takes a time above 0' --timeout "$time"
done
for budget in 3 3x 3X 2.5x '3 x' 3×; do
    expect 0 "$racetape" record -fo run.tape --budget "$budget" -- printenv RACETAPE_BUDGET_PERMILLE
    has out '^(3000|2500)$'
done
for budget in 0.5x x 300% ''; do
    refused 'budget takes a factor from 1' --profile run.prof --budget "$budget"
done
for count in -1 1.5 1K many 18446744073709551616 ''; do
    refused 'launch-skip takes a whole number' -s "$count"
done
refused 'launch-count takes a whole number' -c -1
refused 'launches-per-kernel takes a whole number' --launches-per-kernel all
refused 'sample-blocks takes a whole number' --sample-blocks 0
refused 'sample-blocks takes a whole number' --sample-blocks 4294967296
refused 'space takes shared, global or all' --space local
refused 'profile-from-start takes on or off' --profile-from-start maybe
refused 'keep-last needs --max-size' --keep-last
refused "error-exitcode belongs to 'racetape check' and 'racetape report'" --error-exitcode 1
refused "error-exitcode belongs to" --error-exitcode=1

# The variables of another run do not narrow this one.
everything=(--kernel-name a --kernel-name-exclude b --profile-from-start off --launch-skip 1
    --launch-count 2 --launches-per-kernel 3 --sample-blocks 4 --space shared --nvtx-range c
    --max-size 1G --keep-last --timeout 1h)
expect 0 "$racetape" record -fo run.tape -- env
grep -o '^RACETAPE_[A-Z_]*' out | sort >plain
expect 0 "$racetape" record -fo run.tape "${everything[@]}" -- env
mapfile -t stale < <(grep ^RACETAPE_ out)
# --keep-last also takes one away, that of the repeats.
same "the variables of the options" $((${#stale[@]} - $(wc -l <plain))) 11
expect 0 env "${stale[@]}" "$racetape" record -fo run.tape -- env
same "the variables without options" "$(grep -o '^RACETAPE_[A-Z_]*' out | sort)" "$(cat plain)"

# selection_of OPTIONS...: as the trace has it.
selection_of() {
    "$racetape" record -fo run.tape "$@" -- true 2>err
    "$racetape" dump run.tape | sed -n 's/^run .* selection="\(.*\)" launchers=.*/\1/p'
}
same "what leaves nothing out" "$(selection_of --engine binary --timeout 1h -s 3 -s 0 -c 0 \
    --space all --sample-blocks 1 --profile-from-start on)" ''
typed=$(selection_of --max-size '2 GiB' --keep-last -c 2 --kernel-name kns=a --kernel-name 'b<*>' \
    --nvtx-range "it's")
same "the selection" "$typed" "--kernel-name kns=a --kernel-name 'b<*>' --nvtx-range 'it'\\''s' \
--launch-count 2 --max-size '2 GiB' --keep-last"
same "other spellings" "$(selection_of --space ' Shared ' --profile-from-start NO -s +03)" \
    '--profile-from-start off --launch-skip 3 --space shared'
same "the selection, typed again" "$(eval "selection_of $typed")" "$typed"
