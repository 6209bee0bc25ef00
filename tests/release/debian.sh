#!/bin/bash
# debian.sh PACKAGES: in a fresh Debian root without CUDA, the packages in that directory work, and
# so do the README's two commands. Needs root and debootstrap. `make check-debian` runs it.
packages=$(realpath "$1")
# shellcheck source=tests/release/main_job.sh
. "$(dirname "$0")/main_job.sh"
[ "$(id -u)" = 0 ] || skip "only root can make a Debian root"

for package in "$packages"/*.deb; do
    dpkg-deb --extract "$package" unpacked
done
same "NVIDIA's files in the packages" \
    "$(find unpacked -iregex '.*/[^/]*\(cuda\|cupti\|sanitizer\|nvidia\)[^/]*')" ''
for path in "$checkout" "$packages" ${SANITIZER_DIR:+"$SANITIZER_DIR"}; do
    same "the files that name $path" "$(grep -rlF "$path" unpacked)" ''
done

# inside ROOT DIRECTORY COMMAND...: its mounts end with it. Our variables, such as NVCC, name files
# that are not there, so only apt's proxy goes in.
inside() {
    # shellcheck disable=SC2016
    unshare --mount sh -ec 'mount -t proc proc "$0/proc" && exec chroot "$0" env -i -C "$@"' "$1" "$2" \
        HOME=/root PATH=/usr/sbin:/usr/bin LC_ALL=C.UTF-8 TMPDIR=/tmp DEBIAN_FRONTEND=noninteractive \
        ${http_proxy:+"http_proxy=$http_proxy"} "${@:3}"
}
install_inside() {
    expect 0 inside with-packages /tmp sh -c "apt-get install -y --no-install-recommends $*"
}

# shellcheck source=/dev/null
expect 0 debootstrap --variant=minbase "$(. /etc/os-release && echo "$VERSION_CODENAME")" with-packages
! has_failed || exit
cp -a with-packages with-clone

cp "$packages"/*.deb with-packages/tmp
install_inside './racetape_*.deb'
does_main_job with-packages/tmp 'has no recorder' inside with-packages /tmp racetape
if compgen -G "$packages/racetape-recorder_*.deb" >/dev/null; then
    install_inside './racetape-recorder_*.deb'
    does_main_job with-packages/tmp 'the NVIDIA driver is not installed' \
        inside with-packages /tmp racetape
fi
install_inside './libracetape*.deb gcc libc6-dev pkg-config'
# shellcheck disable=SC2016
expect 0 inside with-packages /tmp sh -c 'cc /usr/share/doc/racetape/examples/bank_conflicts.c \
    $(pkg-config --cflags --libs racetape) && ./a.out loop_carried_scalar.tape'
has out '^1 passes, 1 would do: .*loop_carried_scalar.cu:12$'

expect 0 git clone "file://$checkout" with-clone/racetape
expect 0 inside with-clone /racetape ./bootstrap demo
has out 'recorder: no: the CUDA Toolkit is missing'
has out 'error: race in shared memory'
expect 0 inside with-clone /racetape ./bootstrap check
grep '^# \(PASS\|SKIP\|FAIL\)' out
! has_failed || cat with-clone/racetape/build/test-suite.log
