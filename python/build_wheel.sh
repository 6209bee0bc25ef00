#!/bin/bash
# build_wheel.sh VERSION CONFIGURE_OPTION...: builds the sources in ./wheel/sources against glibc
# 2.28, and leaves their wheel in ./packages. `make wheel` runs it. It needs micromamba and jq.
#
# The wheel holds an installed prefix, so that pip puts the native command on PATH and it finds the
# recorder as it always does. In the wheel's folder for scripts, auditwheel would replace the
# command with a Python script, which is slow to start.
set -euo pipefail
version=$1
shift
work=$PWD/wheel packages=$PWD/packages
sources=$work/sources tools=$work/tools contents=$work/contents
name=racetape-$version
prefix=$contents/$name.data/data metadata=$contents/$name.dist-info
machine=$(uname -m)
platform=linux-${machine#x86_}
# The packages whose libraries the wheel carries, apart from SQLite, which has no licence.
bundled=(bzip2 elfutils liblzma lz4-c xxhash zstd)

fetch_tools() {
    [ -e "$tools/fetched" ] && return
    micromamba create -y -q -p "$tools" -c conda-forge "gcc_impl_$platform=14" \
        "sysroot_$platform=2.28" auditwheel patchelf wheel libsqlite "${bundled[@]}"
    touch "$tools/fetched"
}

# conda-forge has libiberty as a part of GCC, but not its headers. Of the other headers, some would
# replace those of glibc, such as iconv.h.
configure() {
    local compiler=$tools/bin/$machine-conda-linux-gnu-gcc
    mkdir -p "$work/objects" "$work/include"
    ln -s -t "$work/include" /usr/include/libiberty \
        "$tools"/include/{dwarf.h,elfutils,gelf.h,libelf.h,lz4*,sqlite3.h,xxhash.h,zstd*}
    cd "$work/objects"
    ../sources/configure --quiet --prefix=/ --enable-recorder --disable-toolkit-paths "$@" \
        CC="$(command -v ccache) $compiler" CFLAGS=-O2 \
        CPPFLAGS="-isystem $work/include" \
        LDFLAGS="-s -L$tools/lib -Wl,--as-needed,-rpath,$tools/lib" \
        FORMAT_{CFLAGS=' ',LIBS='-lzstd -lxxhash'} SQLITE_{CFLAGS=' ',LIBS=-lsqlite3} \
        ELFUTILS_{CFLAGS=' ',LIBS='-ldw -lelf'} LZ4_{CFLAGS=' ',LIBS=-llz4}
}

install_programs() {
    local file
    make -s -j "$(nproc)"
    make -s DESTDIR="$prefix" install-{binPROGRAMS,recorderPROGRAMS,recorderDATA,man,completionDATA} \
        >"$work/install.log"
    # The search path names this build. A shorter one erases it, which removing it does not.
    for file in "$prefix"/bin/* "$prefix"/lib/racetape/*; do
        [ -x "$file" ] || continue
        patchelf --set-rpath / "$file"
        patchelf --remove-rpath "$file"
    done
}

install_plugin() {
    install -D -m 644 -t "$contents/racetape" "$sources"/python/racetape/{*.py,py.typed}
}

write_metadata() {
    local package
    install -D -m 644 -t "$metadata/licenses" "$sources"/{LICENSE,python/NOTICE}
    for package in "${bundled[@]}"; do
        cp -r "$(jq -r .extracted_package_dir "$tools/conda-meta/$package"-[0-9]*.json)/info/licenses" \
            "$metadata/licenses/$package"
    done
    # The LGPL adds to the GPL, and wants both to be passed on.
    install -m 644 /usr/share/common-licenses/GPL-3 "$metadata/licenses/elfutils/COPYING"
    install -D -m 644 /usr/share/common-licenses/GPL-2 "$metadata/licenses/libiberty/COPYING"
    sed "s/@VERSION@/$version/" "$sources/python/METADATA.in" >"$metadata/METADATA"
    printf '%s\n' '[pytest11]' 'racetape = racetape.plugin' >"$metadata/entry_points.txt"
    printf '%s\n' 'Wheel-Version: 1.0' 'Generator: racetape' 'Root-Is-Purelib: false' \
        "Tag: py3-none-linux_$machine" >"$metadata/WHEEL"
}

# auditwheel gives the libraries names of their own, so that they never stand in for those of the
# recorded program. It refuses a symbol that glibc 2.28 lacks.
pack() {
    wheel pack --dest-dir "$work" "$contents"
    rm -f "$packages"/racetape-*.whl
    LD_LIBRARY_PATH=$tools/lib auditwheel repair --wheel-dir "$packages" \
        --plat "manylinux_2_28_$machine" --only-plat \
        --lib-sdir="-$version.data/data/lib/racetape/libraries" \
        "$work/$name-py3-none-linux_$machine.whl"
}

unset MAKEFLAGS MAKELEVEL MFLAGS
rm -rf "$contents" "$work"/{include,objects}
fetch_tools
configure "$@"
PATH=$tools/bin:$PATH
install_programs
install_plugin
write_metadata
pack
