# shellcheck shell=bash
# A racetape whose launcher is simulate_run.c.
# shellcheck source=tests/support/shell.sh
. "$(dirname "${BASH_SOURCE[0]}")/../support/shell.sh"
mkdir bin tmp
build=$(dirname "$racetape")
cp "$racetape" bin/racetape
cp "$build/tests/probes/simulate_run" bin/racetape-record
racetape=$PWD/bin/racetape
export TMPDIR=$PWD/tmp

# script FILE 'LINE; LINE...'
script() {
    tr ';' '\n' <<<"$2" >"$1"
}
