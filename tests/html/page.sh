#!/bin/bash
# The HTML report in a real browser, on samples and on databases that are edited from them.
# shellcheck source=tests/support/databases.sh
. "$(dirname "$0")/../support/databases.sh"
# shellcheck source=tests/html/browser.sh
. "$tests/html/browser.sh"
helpers=$(dirname "$racetape")/tests/html
sample=$scratch/sample.tape # Without its records of excerpts.
expect 0 "$edit_trace" "$tests/samples/loop_carried_scalar.tape" "$sample" lose 31

# publish NAME STATUS [OPTION...]: makes NAME.html of NAME.db.
publish() {
    expect "$2" "$racetape" report "$1.db" --format html "${@:3}"
    mv out "$1.html"
}

# derive NAME FROM: edits a copy of FROM.db with NAME.sql.
derive() {
    cp "$2.db" "$1.db"
    expect 0 "$helpers/edit_database" "$1.db" "$(cat "$tests/html/$1.sql")"
    publish "$1" 1
}

start_browser

expect 0 "$racetape" analyze "$sample" -o sample.db
publish sample 1
visit sample.html
shows h1 '1 error'
shows .notice ''
shows '.listing .code' \
    'if (threadIdx.x == 0) scale = scales[r];  // HAZARD|⋮|value = value * scale + 1.f;  // HAZARD'
shows '.marked .badge, .marked th' 'B: write|10|A: read|12'
shows '.addresses p' 'scale, byte 0 of 4, address 0x400'
shows .fix "Fix: $("$racetape" query sample.db 'SELECT fix FROM explanations' --format json | jq -r '.[].fix')"
shows '.timeline .conflict .place' 'line 12|line 10'
shows '.kernels td' 'iterate(float const*, float*, int)|1 of 1|'

mkdir excerpts.tape && cp -r "$sample/run" excerpts.tape
expect 0 env -C "$tests/cases" "$helpers/reread_sources" "$sample" "$PWD/excerpts.tape"
expect 0 "$racetape" analyze excerpts.tape -o excerpts.db
derive explained excerpts
visit explained.html
shows '.listing .code' "$(sed -n 6,16p "$tests/cases/loop_carried_scalar.cu" | paste -sd '|')"
shows '.explanation p' 'The reason.|Fix: The remedy.|The trial.'
shows '.timeline [colspan=\"2\"] .what' __syncthreads
shows '.timeline td:nth-child(1) .what' '__syncthreads|read, racing'
shows '.timeline td:nth-child(2) .what' '3 more|write, racing'
shows '.addresses tr' '03 rows, every 512 bytes|2,048|2,1767 rows|3,072'
holds "[...document.querySelectorAll('.addresses td .contested')].map((span) =>
    Math.round((128 * span.offsetWidth) / span.parentNode.offsetWidth))" 4,64,128,64

derive many explained
visit many.html
shows '.count' '290|10'
shows '.hazard .id' '1|2|3' 3
shows article ''
click '#own th.seen button'
shows '.hazard .seen' '299|298|297' 3
click '#own th.seen button'
shows '.hazard .seen' '1|1|2' 3
click '#own th.variable button'
shows '.hazard .variable' 'scale|v2|v3' 3
click '#own .more'
holds "document.querySelectorAll('#own .hazard').length" 200

press /
enter 'PART7.cu v29'
shows '.count' '0 of 290|1 of 10'
shows '.hazard .id' ''
click '#libraries summary'
shows '.hazard small' libcublas
click '#hazard-297 .where'
shows '.marked th' '297|10'

visit many.html
press / Tab ArrowDown ArrowDown
shows '.hazard .id' '201|202' 2
press /
enter part3
shows '.hazard .id' '203|213|223|233|243|253|263|273|283'
press ArrowDown ArrowDown ArrowDown ArrowUp Enter
shows '.marked .code' 'v213[i] = 0;' 1
holds location.hash '#f0000000000000d5'
press Escape
shows article ''

# A link reaches a hazard that a filter hides, or that lies beyond the first rows.
holds "new Promise((done) => ((onhashchange = () => done(filters.words.value)), (location.hash = 150)))" ''
shows '.marked .code' 'v150[i] = 0;' 1
visit 'many.html#f000000000000127'
shows '.marked .code' 'v295[i] = 0;' 1
visit 'many.html#0123456789abcdef'
shows '#missing' "This report has no hazard by the link's name."

cp many.db old.db
expect 0 "$helpers/edit_database" old.db "UPDATE findings SET fingerprint = id WHERE id IN (7, 250)"
expect 0 "$racetape" suppress many.db 2 --reason 'any <b>writer</b> may win' -o known.supp
publish many 1 --baseline old.db --suppressions known.supp
visit many.html
shows h1 '199 errors, 90 warnings, 1 info; 9 inside libraries; 2 new; 2 fixed; 1 suppressed'
shows '.hazard .id' '7|250|1|3' 4
click '#suppressed summary'
shows '#suppressed small' 'any <b>writer</b> may win'
click '[name=fresh]'
shows '.hazard .id' '7|250'

derive markup explained
visit markup.html
shows '.command, .hazard code, .variable:is(td), figcaption, .marked .code, .why, .problems li' \
    "$(yes $'</script><!--<script><b>"\'&lt;\\\\x0a\\x1b\\u202e\xef\xbf\xbd"' | head -n 8 | paste -sd '|')"
holds "document.querySelectorAll('b').length" 0

# One row for a cause, which links to its other hazards.
database grouped blocks_write_back
publish grouped 1
visit grouped.html
shows h1 '1 error'
shows '.hazard .id' 1
shows '.facts dd div:has(> a)' '#2 race in global memory (WAW) at blocks_write_back.cu:22'
visit 'grouped.html#2'
shows '.hazard .id' '1|2'

database stalled loop_carried_scalar stall 1
publish stalled 3
visit stalled.html
shows h1 'No hazards in what was checked'
shows .notice 'Hazards may be missing: the trace is not whole; 1 kernel unchecked, wholly or in part; 1 launch had not ended.'
shows '.unchecked td:last-child' 'checked in part: the trace does not hold all of its events'
shows '.stalls td:last-child' '48 threads of block (0,0,0) at loop_carried_scalar.cu:11 __syncthreads();'

# Hazards of every class open without an error, and fit a telephone.
joined all arrive_slot_freed_early blas_unchecked_copy blocks_write_back bounds_before_shared \
    bounds_use_after_free cross_stream_no_event stream_columns_overlap syncwarp_mask_lacks_lane
same "the classes" "$(ask all.db 'SELECT count(DISTINCT class) FROM hazards')" 5
publish all 1
resize 360
visit all.html
evaluate "(async () => {
    let fitting = 0;
    for (let id = 1; id <= JSON.parse(report.textContent).hazards.length; id++) {
        await new Promise((done) => ((onhashchange = done), (location.hash = id)));
        const { scrollWidth, clientWidth } = document.documentElement;
        fitting += details.previousSibling.id == 'hazard-' + id && scrollWidth <= clientWidth;
    }
    return fitting;
})()"
same "the hazards that open and fit" "$value" "$(ask all.db 'SELECT count(*) FROM hazards')"

stop_browser
