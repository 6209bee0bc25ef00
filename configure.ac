AC_INIT([racetape], [0.1.0])
AC_CONFIG_SRCDIR([analyzer/cli/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_RANLIB
AC_PROG_SED
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AC_SUBST([ARFLAGS], [cr])
AM_PROG_AR

AC_SEARCH_LIBS([fmax], [m])
AC_SEARCH_LIBS([timer_create], [rt])
PKG_CHECK_MODULES([FORMAT], [libzstd libxxhash >= 0.8])
PKG_CHECK_MODULES([SQLITE], [sqlite3 >= 3.35])
AC_CHECK_LIB([iberty], [cplus_demangle_v3], [:],
    [AC_MSG_ERROR([libiberty is missing; on Debian and Ubuntu install libiberty-dev])])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

# On x86, GCC otherwise zeroes a small struct with "rep stos", which takes longer than an event.
saved_CFLAGS=$CFLAGS
CFLAGS="$CFLAGS -Werror -mstringop-strategy=libcall"
AC_COMPILE_IFELSE([AC_LANG_SOURCE([extern int unused;])],
    [AC_SUBST([TUNING_CFLAGS], [-mstringop-strategy=libcall])])
CFLAGS=$saved_CFLAGS

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
AS_IF([test "$enable_werror" = yes],
    [AC_SUBST([WERROR], [-Werror]) AC_SUBST([NVCC_WERROR], ["-Werror all-warnings"])])

AC_ARG_ENABLE([recorder],
    [AS_HELP_STRING([--enable-recorder],
        [fail unless the recorder can be built (default: build it if it can be)])])
AC_ARG_WITH([sanitizer],
    [AS_HELP_STRING([--with-sanitizer=DIR],
        [the compute-sanitizer directory, with include/sanitizer_patching.h])])
AC_ARG_WITH([cupti],
    [AS_HELP_STRING([--with-cupti=DIR], [the CUPTI directory, with include/cupti_pcsampling.h])])
AC_ARG_VAR([NVCC], [the CUDA compiler])
AC_ARG_VAR([CUDA_ARCHITECTURES], [the GPUs to record on, such as "sm_80 sm_90" (default: all)])

AC_PATH_PROG([NVCC], [nvcc], [], [$PATH:$CUDA_HOME/bin:$CUDA_PATH/bin:/usr/local/cuda/bin])
AS_IF([test -n "$NVCC"], [
    # Only nvcc knows where it lives: what is on PATH is often a wrapper.
    cuda_root=`"$NVCC" --dryrun -E -x cu /dev/null 2>&1 | sed -n 's/^..._HERE_=//p'`/..
    for dir in "$cuda_root"/include "$cuda_root"/targets/*/include /usr/include; do
        test -f "$dir/cuda.h" && CUDA_INCLUDE=`realpath "$dir"` && break
    done
    for dir in "$with_sanitizer" "$cuda_root"/compute-sanitizer "$cuda_root"/../compute-sanitizer; do
        test -f "$dir/include/sanitizer_patching.h" && SANITIZER_DIR=`realpath "$dir"` && break
    done
    test -n "$CUDA_ARCHITECTURES" ||
        CUDA_ARCHITECTURES=`"$NVCC" --list-gpu-code | grep -v '^sm_[[3-6]].$' | tr '\n' ' '`
])
AC_SUBST([CUDA_INCLUDE])
AC_SUBST([SANITIZER_DIR])

PKG_CHECK_MODULES([ELFUTILS], [libdw >= 0.186 libelf], [], [recorder="no: libdw is missing"])
PKG_CHECK_MODULES([LZ4], [liblz4], [], [recorder="no: liblz4 is missing"])
AS_IF([test "$enable_recorder" = no], [recorder="no: disabled"],
    [test -z "$NVCC"], [recorder="no: the CUDA Toolkit is missing; put nvcc on PATH"],
    [test -z "$CUDA_INCLUDE"], [recorder="no: the toolkit of $NVCC has no cuda.h"],
    [test -z "$SANITIZER_DIR"],
    [recorder="no: the Sanitizer API is missing; install it, or give --with-sanitizer"],
    [! grep -q BULK_COPY_SHARED_TO_GLOBAL "$SANITIZER_DIR/include/sanitizer_patching.h"],
    [recorder="no: the Sanitizer API in $SANITIZER_DIR is older than that of CUDA 12.9"])
AS_IF([test -n "$recorder" && test "$enable_recorder" = yes], [AC_MSG_ERROR([recorder: $recorder])])
AM_CONDITIONAL([BUILD_RECORDER], [test -z "$recorder"])
AS_IF([test -z "$recorder"],
    [CUDA_MAJOR=`sed -n 's/^.define CUDA_VERSION \(.*\)...$/\1/p' "$CUDA_INCLUDE/cuda.h"`])
AC_SUBST([CUDA_MAJOR])
AC_DEFINE_UNQUOTED([WHEELS_DIRECTORY], ["nvidia/cu$CUDA_MAJOR"], [Where pip puts the toolkit.])

for dir in "$with_cupti" "$cuda_root"/extras/CUPTI "$CUDA_INCLUDE"/..; do
    test -f "$dir/include/cupti_pcsampling.h" && CUPTI_DIR=`realpath "$dir"` && break
done
AS_IF([test -n "$recorder"], [profiler="no: it needs the recorder"],
    [test "$with_cupti" = no], [profiler="no: disabled"],
    [test -z "$CUPTI_DIR"], [profiler="no: CUPTI is missing; install it, or give --with-cupti"])
AC_SUBST([CUPTI_DIR])
AC_ARG_ENABLE([toolkit-paths],
    [AS_HELP_STRING([--disable-toolkit-paths],
        [for packages: never look for NVIDIA's libraries where this machine has them])])
AS_IF([test "$enable_toolkit_paths" = no],
    [CPPFLAGS="$CPPFLAGS -UCONFIGURED_SANITIZER_DIRECTORY -DCONFIGURED_SANITIZER_DIRECTORY=NULL"
     kept_cupti=NULL], [kept_cupti="\"$CUPTI_DIR\""])
AC_DEFINE_UNQUOTED([CONFIGURED_CUPTI_DIRECTORY], [$kept_cupti], [Where its headers were found.])
AC_DEFINE_UNQUOTED([CUPTI_LIBRARY], ["libcupti.so.$CUDA_MAJOR"], [The one that fits the headers.])
AM_CONDITIONAL([BUILD_PROFILER], [test -z "$profiler"])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
AC_MSG_NOTICE([recorder: ${recorder:-yes}])
AC_MSG_NOTICE([profiler: ${profiler:-yes}])
