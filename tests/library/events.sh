#!/bin/bash
# The library gives the events that `racetape dump` prints, and tells which kind of loss it has met.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
list_events=$(dirname "$racetape")/tests/library/list_events
left_out=1 incomplete=2 too_large=4 repeated=8

# Without the operands that list_events omits, and the events into which dump expands a tensor copy.
events_in_dump() {
    "$racetape" dump "$1" 2>/dev/null | awk '
        /^warp / { print; copy = "" }
        !/^  / { next }
        $1 == "tensor_copy" { copy = $(NF - 1) }
        $1 != "tensor_copy" && $(NF - 1) == copy { next }
        $1 ~ /^(access|read|write|atomic)$/ { print; next }
        { print "  " $1 ($(NF - 2) ~ /^ticket=/ ? " " $(NF - 2) : ""), $(NF - 1), $NF }'
}

# agrees TRACE LOSSES
agrees() {
    expect "$2" "$list_events" "$1"
    events_in_dump "$1" | cmp - out || fail "the events of $1 differ from those of dump"
}

for trace in "$tests"/samples/*.tape; do
    case ${trace##*/} in
    slab100*) ;;
    illegal_address.tape | illegal_address.inline.tape) agrees "$trace" $incomplete ;;
    *) agrees "$trace" "$("$racetape" dump "$trace" | grep -q '^launch .* original=[1-9]' && echo $repeated || echo 0)" ;;
    esac
done
expect 0 "$list_events" "$tests/samples/predicted.inline.tape"
has out '^  (read|write) '

for engine in '' .inline; do
    sample=$tests/samples/heap_reuse$engine.tape
    while read -r edit value losses; do
        expect 0 "$edit_trace" "$sample" "$edit$engine.tape" "$edit" "$value"
        agrees "$edit$engine.tape" "$losses"
    done <<END
omit 1 $left_out
step 2 $left_out
stop 1 $left_out
stall 1 $incomplete
blocks 4294967296 $too_large
END
    expect 0 "$edit_trace" "$tests/samples/cross_stream_no_event$engine.tape" "drop$engine.tape" drop 1
    agrees "drop$engine.tape" $left_out
    for lost in run process; do
        cp -r "$sample" "no $lost$engine.tape" && chmod -R u+w "no $lost$engine.tape"
        rm -r "no $lost$engine.tape/$lost"*
        agrees "no $lost$engine.tape" $incomplete
    done
done
