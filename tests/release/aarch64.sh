#!/bin/bash
# The tests of the format and the analyzer pass on aarch64, under qemu-user. Needs Debian with
# gcc-aarch64-linux-gnu, libc6-dev-arm64-cross and qemu-user. `make check-aarch64` runs it.
# Arguments name the tests, if not all.
# shellcheck source=tests/release/main_job.sh
. "$(dirname "$0")/main_job.sh"
target=aarch64-linux-gnu

# The libraries are only unpacked, so this machine's list of architectures stays as it is.
mkdir -p apt/lists/partial
apt=(apt-get -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::State="$scratch/apt"
    -o Dir::State::status=/dev/null -o Dir::Cache="$scratch/apt")
expect 0 "${apt[@]}" update
expect 0 "${apt[@]}" download libcmocka{0,-dev} libiberty-dev libsqlite3-{0,dev} \
    libxxhash{0,-dev} libzstd{1,-dev}
for package in *.deb; do
    dpkg-deb --extract "$package" root
done
libraries=$scratch/root/usr/lib/$target

mkdir build
expect 0 env -C build PKG_CONFIG_LIBDIR="$libraries/pkgconfig" PKG_CONFIG_SYSROOT_DIR="$scratch/root" \
    "$checkout/configure" --host=$target --disable-recorder --enable-werror \
    CPPFLAGS="-isystem $scratch/root/usr/include" LDFLAGS="-L$libraries -Wl,-rpath,$libraries"
expect 0 make -C build -j "$(nproc)" check TESTS=
! has_failed || exit

# Scripts stand in for the programs, so the kernel needs no binfmt entry. A copy of one runs a copy
# of its program, since racetape looks for the launcher beside itself.
while read -r program; do
    mv "$program" "$program.aarch64"
    cat >"$program" <<END
#!/bin/sh
[ -e "\$0.aarch64" ] || cp "$program.aarch64" "\$0.aarch64"
exec qemu-aarch64 -L /usr/$target "\$0.aarch64" "\$@"
END
    chmod +x "$program"
done < <(find "$scratch/build/racetape" "$scratch/build/tests" -type f -executable)

# The library's test runs programs that it has just compiled, and those have no such script.
# shellcheck disable=SC2016
all=$(make -s -C build --eval 'names: ; @echo $(filter-out tests/library/%,$(TESTS))' names)
make -s -C build -j "$(nproc)" check TESTS="${*:-$all}" || {
    cat build/test-suite.log
    fail "not all tests pass on aarch64"
}
