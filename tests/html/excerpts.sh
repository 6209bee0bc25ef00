#!/bin/bash
# Source on its way from a file to the database, in traces that are edited from a sample.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
file=loop_carried_scalar.cu
original=$tests/cases/$file
sample=$scratch/sample.tape # Without its records of excerpts.
expect 0 "$edit_trace" "$tests/samples/loop_carried_scalar.tape" "$sample" lose 31

# reread NAME <SOURCE: makes NAME.tape and, once the source is gone, NAME.db.
reread() {
    cat >$file
    mkdir "$1.tape" && cp -r "$sample/run" "$1.tape"
    expect 0 "$(dirname "$racetape")/tests/html/reread_sources" "$sample" "$1.tape"
    rm $file
    expect 0 "$racetape" analyze "$1.tape" -o "$1.db"
}

lines_of() {
    "$racetape" query "$1" "SELECT line || ':' || source AS text FROM excerpts ORDER BY line" \
        --format json | jq -r '.[].text'
}

fingerprint_of() {
    ask "$1" 'SELECT fingerprint FROM hazards'
}

expect 0 "$racetape" analyze "$sample" -o sample.db
same "the excerpts of a trace without any" "$(lines_of sample.db)" ""

# The hazard is on lines 10 and 12, and the kernel's stub and launch on 6 and 24.
reread plain <"$original"
wanted=$(grep -n '' "$original" | sed -n '2,16p;20,26p')
same "the excerpts" "$(lines_of plain.db)" "$wanted"
same "the fingerprint" "$(fingerprint_of plain.db)" "$(fingerprint_of sample.db)"
expect 0 "$racetape" dump plain.tape
has out '^excerpt '
same "repeated lines" "$(grep '^excerpt ' out | sort | uniq -d)" ""

reread windows < <(sed 's/$/ \r/' "$original" | head -c -2)
same "the excerpts with CRLF and no final newline" "$(lines_of windows.db)" "$wanted"
same "the fingerprint with CRLF" "$(fingerprint_of windows.db)" "$(fingerprint_of sample.db)"

reread odd < <(sed -e "7s/.*/\t\tx\ty;/" -e "8s/.*/  $(printf '%0239d' 0)é and more/" \
    -e "9s/.*/$(printf '%500s' deep)/" -e '11s/$/ caf\xe9/' -e '13,$d' "$original")
same "tabs, long lines, Latin-1 and a file that ends early" "$(lines_of odd.db | sed -n '6,8p;10p;12,$p')" \
    "$(printf '7:\t\tx\ty;\n8:  %0239d\n9:%124s\n11:    __syncthreads(); caf' 0 deep)"

for shard in 1 2; do
    expect 0 "$racetape" analyze plain.tape -o $shard.db --shard $shard/2
done
expect 0 "$racetape" merge -o merged.db 1.db 2.db
same "the excerpts of merged shards" "$(lines_of merged.db)" "$wanted"

RACETAPE_NO_SOURCE=1 reread bare <"$original"
expect 0 "$racetape" dump bare.tape
has out '^frame .*line=12 text="" .*code_hash=0x[0-9a-f]{8}'
same "source in the trace" "$(grep -c '^excerpt \|text="[^"]' out)" 0
same "source in the database" "$(grep -ac 'threadIdx\|<<<' bare.db)" 0
same "the fingerprint without source" "$(fingerprint_of bare.db)" "$(fingerprint_of sample.db)"
