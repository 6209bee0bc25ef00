#!/bin/bash
# run.sh DIRECTORY [SECONDS [FUZZER...]]: builds the fuzzers there with clang, libFuzzer, ASan and
# UBSan, and runs each for so long; without SECONDS, for a short and seeded round. Corpora stay for
# the next run. What they find goes to DIRECTORY/found, and once it is fixed, to findings/ here.
# CONFIGURE_FLAGS can say where the Sanitizer API is.
set -euo pipefail
here=$(realpath "$(dirname "$0")")
mkdir -p "$1/found" && cd "$1"
top=$PWD

# shellcheck disable=SC2086
[ -e Makefile ] || "$here/../../configure" --quiet --enable-recorder ${CONFIGURE_FLAGS:-} CC=clang \
    CUDA_ARCHITECTURES=sm_90 CPPFLAGS=-DARENA_BLOCK_BYTES=0 \
    CFLAGS='-O1 -g -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all'
make -s -j "$(nproc)" fuzzers FUZZ_ENGINE=-fsanitize=fuzzer
[ -d seeds ] || "$here/seeds.sh" . seeds

length=(-runs=2000 -seed=1)
[ $# -lt 2 ] || length=(-max_total_time="$2")
fuzzers=("${@:3}")
[ $# -gt 2 ] || fuzzers=(fatbin instructions profile ptx segments suppressions trace)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

status=0
for name in "${fuzzers[@]}"; do
    mkdir -p "corpus/$name"
    if (cd "$scratch" && "$top/tests/fuzz/$name" "${length[@]}" -timeout=30 -close_fd_mask=3 \
        -artifact_prefix="$top/found/$name-" "$top"/{corpus,seeds}/"$name") 2>"$name.log"; then
        echo "$name: $(tail -n 1 "$name.log")"
    else
        grep -v '^#[0-9]' "$name.log" | tail -n 60
        status=1
    fi
done
exit $status
