#!/bin/bash
# --nvtx-range, against the toolkit's own NVTX.
# shellcheck source=tests/selection/playing.sh
. "$(dirname "$0")/playing.sh"
"$build/tests/selection/play" pop:
[ $? != 77 ] || skip "this toolkit has no NVTX"

plays rRRRr --nvtx-range step -- a push:step a push:inner a pop: a pop: a
plays RRr --nvtx-range step -- push:step push:step a pop: a pop: a
plays rRr --nvtx-range step -- pop: push:steps a push:step a pop: a
plays RrR --nvtx-range 'layer[12]' --nvtx-range 'loss, *' -- \
    push:layer1 a pop: push:layer3 a pop: 'push:loss, part 2' a
plays R --nvtx-range 'layer[12]' -- 'push:layer[12]' a
plays rcRcr --nvtx-range step -s 1 -c 1 -- a push:step a a a pop: a
plays rrR --nvtx-range step --profile-from-start off -- push:step a pop: profiler:on a push:step a
plays R -- push:step a

for name in größe '~größe' +größe '+~größe' '#größe' '#~größe'; do
    plays rRrRr --nvtx-range größe -- a "push:$name" a pop: a "start:$name" a end:0 a
    plays rRrRr --nvtx-range lib@größe -- \
        a "push:lib/$name" a 'pop:~lib/' a "start:~lib/$name" a end:lib/0 a
done
plays rr --nvtx-range '*' -- push:+ a start:+ a

# Each domain has a stack of its own.
plays RRr --nvtx-range step -- push:lib/step push:other a pop: pop: a pop:lib/ a
plays rrR --nvtx-range 'lib@*' -- push:step a push:other/step a push:lib/step a
plays r --nvtx-range 'l*' -- push:lib/step a

# Started ranges overlap, and belong to no thread.
plays RRRr --nvtx-range step -- \
    start:step start:step start:other thread:1 a end:0 end:0 a end:2 a thread:2 end:1 a

# A worker launches for a thread that waits in a range, also after it has pushed ranges inside.
plays rRr --nvtx-range step -- thread:1 a thread:0 push:step thread:1 a thread:0 pop: thread:1 a
plays RR --nvtx-range 'back*' -- push:backward thread:1 push:backward_hook a pop: a
plays R --nvtx-range step --nvtx-range hook -- thread:1 push:hook pop: thread:0 push:step thread:1 a
# A thread that marks its own work is not covered by another's range.
plays RrRR --nvtx-range step -- \
    thread:1 push:step a pop: thread:2 push:step thread:1 a push:step a thread:2 a
plays Rr --nvtx-range step -- thread:1 push:step thread:0 a thread:1 quit: a

refused 'nvtx-range takes a pattern' --nvtx-range ' '
NVTX_INJECTION64_PATH=/other/tool.so refused 'already attached to NVTX.*/other/tool.so' --nvtx-range a
expect 1 "$racetape" record -fo run.tape --nvtx-range step -- \
    env -u NVTX_INJECTION64_PATH "$build/tests/selection/play" a
has err 'cannot follow NVTX ranges: NVTX_INJECTION64_PATH was unset'
