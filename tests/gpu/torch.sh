#!/bin/bash
# PyTorch, its graphs and Triton record to their end, and raise no error and no warning but
# the real ones of racetape-libraries(7).
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
need_gpu
python3 -c 'import torch, triton' 2>/dev/null || skip "PyTorch or Triton is not installed"

for mode in torch graph triton; do
    expect 0 timeout 300 "$racetape" record -o $mode.tape -- python3 "$tests/bench/train_step.py" $mode
    has out "^$mode [0-9.]+$"
    expect 0 "$racetape" verify $mode.tape
    expect 0 "$racetape" analyze $mode.tape -o $mode.db
    expect 0 "$racetape" report $mode.db --allow-unchecked
    same "the other hazards in $mode" "$(ask $mode.db "SELECT count(*) FROM hazards
        WHERE severity != 'info' AND NOT (space = 'shared' AND kernel GLOB 'cudnn_*_bprop_wgmma_*')")" 0
    same "the other gaps in $mode" "$(ask $mode.db "SELECT count(*) FROM unchecked
        WHERE reason NOT GLOB '*tensor-map*'")" 0
done

# Modules lose their patches and get them back, and those of a graph keep them.
for mode in torch graph; do
    expect 0 timeout 300 "$racetape" record -s 100 -c 60 -o $mode.part.tape -- \
        python3 "$tests/bench/train_step.py" $mode
    expect 0 "$racetape" verify $mode.part.tape
    same "the recorded launches of $mode" \
        "$("$racetape" dump $mode.part.tape | sed "/^warp/q" | grep -c "^launch .* omission=0 ")" 60
done
