#!/bin/bash
# sources.sh TARBALL [CONFIGURE_OPTION...]: racetape installs from the tarball and from a clone of
# the last commit, and works once the sources are gone. `make check-sources` runs it.
tarball=$(realpath "$1")
shift
# shellcheck source=tests/release/main_job.sh
. "$(dirname "$0")/main_job.sh"

mkdir tarball && tar -xzf "$tarball" -C tarball --strip-components 1
same "what the tarball lacks" \
    "$(git -C "$checkout" ls-files ':!.*' | grep -vxFf <(find tarball -type f -printf '%P\n'))" ''
same "the tests' logs in the tarball" "$(find tarball -name '*.log' -o -name '*.trs')" ''
expect 0 git clone "file://$checkout" clone
expect 0 autoreconf --install clone

for source in tarball clone; do
    expect 0 env -C $source ./configure --prefix="$scratch/from $source" "$@"
    expect 0 make -C $source -j "$(nproc)" install
    rm -rf $source
    does_main_job . 'no GPU|has no recorder' "$scratch/from $source/bin/racetape"
    expect 0 man -w -M "$scratch/from $source/share/man" racetape
    eval "flags=($(PKG_CONFIG_PATH="$scratch/from $source/lib/pkgconfig" pkg-config --cflags --libs racetape))"
    # shellcheck disable=SC2154
    expect 0 cc "from $source/share/doc/racetape/examples/bank_conflicts.c" "${flags[@]}"
done
