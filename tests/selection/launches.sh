#!/bin/bash
# Which launches the counts and the profiler's calls choose.
# shellcheck source=tests/selection/playing.sh
. "$(dirname "$0")/playing.sh"

plays RRRy -- a b a wanted:a
plays ccRRR --launch-skip 2 -- a b a b a
plays RRccc --launch-count 2 -- a b a b a
plays cRRcc -s 1 -c2 -- a b a b a
plays RRR -s 0 -c 0 --launches-per-kernel 0 -- a a a
plays cRR -s 1 -c 18446744073709551615 -- a a a
plays cRR -s 5 -s 1 -- a a a
plays ncnRnc --kernel-name b -s 1 -c 1 -- a b a b a b
plays RRRcRcR --launches-per-kernel 2 -- a a b a b b c
plays ccRRcc -s 2 --launches-per-kernel 1 -- a b a b a b
plays RcRc -c 3 --launches-per-kernel 1 -- a a b c
plays yRyc --launches-per-kernel 1 -- wanted:a a wanted:a a

profiled=(a profiler:on a a profiler:off a profiler:on profiler:on a profiler:off a)
for off in off OFF no; do
    plays rRRrRr --profile-from-start "$off" -- "${profiled[@]}"
done
for on in on Yes; do
    plays RRRRRR --profile-from-start "$on" -- "${profiled[@]}"
done
plays rcRrcr --profile-from-start off -s 1 -c 1 -- "${profiled[@]}"
plays rR --profile-from-start off -- thread:1 a thread:0 profiler:on thread:1 a

plays 60000 -s 1000 -c 60000 -- concurrent:a
plays 7777777777 --launches-per-kernel 77777 -- concurrent:a concurrent:b

plays '0 0 0' -- show:
plays '0 0 0' --sample-blocks 1 --space all -s 0 --profile-from-start on -- show:
plays '0 8 1' --sample-blocks 8 --space shared -- show:
plays '0 0 2' --space Global -- show:
plays '1 0 0' -c 1 -- show:
plays '1 0 0' --max-size 1G -- show:
plays '0 0 0' --max-size 1G --keep-last -- show:

plays Rnss --max-size 1M --kernel-name a -- a b fill: a b

# A budget of 1 leaves no time for a second launch, and sees only what passes the filters.
printf '%s\n' 'racetape-profile 1' 'run 1 0 0 0 1000 made-up' 'kernel 1 0 0 0 0 a' \
    'shape 1 1 1 1 1 1 1 1000 1000 0 0' end >run.prof
plays RbRb --profile run.prof --budget 1x -- a a b b
plays cRb --budget 1x -s 1 -- a a a
RACETAPE_BUDGET_PERMILLE=1000 RACETAPE_PROFILE=$PWD/run.prof plays RRR --profile run.prof -- a a a
RACETAPE_BUDGET_PERMILLE=1000 RACETAPE_PROFILE=$PWD/run.prof plays RRR -- a a a
