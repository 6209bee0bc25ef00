#!/bin/bash
# Prints a hash of the sources that instrument kernels, without their comments and white space.
# Only a GPU can run instrumented code, so without one the samples are all that tests those sources.
# record.sh saves the hash in the file "stamp", and .ci/full fails once the two differ.
set -euo pipefail
cd "$(dirname "$0")/../.."
export LC_ALL=C

# Literals are matched too, so that what looks like a comment within one stays.
literal=$'"([^"\\\\]|\\\\.)*"|\'([^\'\\\\]|\\\\.)*\''
ignored='/\*([^*]|\*+[^*/])*\*+/|//[^\n]*|\\\n|[[:space:]]+'
find recorder/{abi,device,code,engines} include/racetape/{logs,tokens}.h \
    -regextype posix-extended -regex '.*\.(c|h|cu|cuh|ptx)' -print0 | sort -z |
    xargs -0 sed -zE "s@($literal)|$ignored@\\1@g" | sha256sum | cut -d' ' -f1
