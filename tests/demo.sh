#!/bin/sh
# demo.sh RACETAPE: finds the race in one case, live where that is possible. Succeeds if it does.
set -eu
racetape=$1
tests=$(dirname "$0")
example=loop_carried_scalar
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
PATH=$PATH:/usr/local/cuda/bin

status=0
if nvidia-smi -L 2>/dev/null | grep -q '^GPU' && "$racetape" record --help >/dev/null 2>&1; then
    printf 'Recording %s.cu live on the GPU.\n\n' $example
    nvcc -arch=native -lineinfo -g "$tests/cases/$example.cu" -o "$work/$example"
    "$racetape" check -- "$work/$example" || status=$?
else
    printf 'No GPU or no recorder here, so this analyzes a recorded sample of %s.cu.\n\n' $example
    "$racetape" analyze "$tests/samples/$example.tape" -o "$work/run.db"
    "$racetape" report "$work/run.db" || status=$?
fi
[ $status = 1 ]
