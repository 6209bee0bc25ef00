#!/bin/bash
# check.sh passes a small tree that keeps the rules, and finds each kind of violation in it.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
check=$tests/layers/check.sh

folders=(include/racetape support recorder/low recorder/high analyzer/low analyzer/low/sub)
mkdir -p good/tests/layers "${folders[@]/#/good/}"
printf '%s\n' '# A comment' '' "${folders[@]}" >good/tests/layers/order.txt
for folder in "${folders[@]}"; do
    printf '#include %s\n' '"racetape/a.h"' '<sys/stat.h>' '"generated.inc"' >"good/$folder/a.h"
done
printf '#include "%s/a.h"\n' support recorder/low recorder/high >good/recorder/high/a.c
expect 0 "$check" good

# finds FILE LINE PATTERN: once the file has that line.
finds() {
    rm -rf bad && cp -r good bad && mkdir -p "bad/${1%/*}"
    echo "$2" >>"bad/$1"
    expect 1 "$check" bad
    has out "$3"
    same "the number of violations in $1" "$(wc -l <out)" 1
}

finds recorder/low/a.h '#include "recorder/high/a.h"' '^recorder/low/a.h:4: .* of a higher layer'
finds recorder/low/a.cuh '#  include <recorder/high/a.h>' 'of a higher layer'
finds analyzer/low/a.c '#include "analyzer/low/sub/a.h"' 'of a higher layer'
finds support/a.c '#include "analyzer/low/a.h"' 'of a higher layer'
finds analyzer/low/a.c '#include "recorder/low/a.h"' 'the analyzer includes .* of the recorder'
finds recorder/low/a.c '#include "analyzer/low/a.h"' 'the recorder includes .* of the analyzer'
finds recorder/low/a.c '#include "../high/a.h"' 'is in no folder'
finds support/a.c '#include "tests/support/must.h"' 'is in no folder'
finds analyzer/new/a.c '' 'analyzer/new is not in order.txt'
finds tests/layers/order.txt analyzer/gone 'there is no folder analyzer/gone'

touch good/support/{2..40}.c
expect 0 "$check" good
finds support/41.c '' '^support: 41 files'
