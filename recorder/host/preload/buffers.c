/* Tells the watcher of each buffer that the C library may hand to a system call. */
#include "recorder/host/preload/wrappers.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/uio.h>

enum {
    READS = false, /* What the call does to the buffer. */
    WRITES = true,
    SYSTEM_CALL_ARGUMENTS = 6,
    LARGEST_STRUCT = 512,
    LARGEST_GUESS = 1 << 30,
};

static bool begin(const void *buffer, size_t size) {
    const struct watcher *watcher = active_watcher;
    return watcher && watcher->begin_call((uintptr_t)buffer, size);
}

static void end(const void *buffer, size_t size, size_t used, bool writes) {
    int programs_errno = errno;
    const struct watcher *watcher = active_watcher;
    if (watcher)
        watcher->end_call((uintptr_t)buffer, size, used < size ? used : size, writes);
    errno = programs_errno;
}

static size_t bytes_of(ssize_t result) {
    return result > 0 ? (size_t)result : 0;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define WRAP_BUFFER(type, name, writes, parameters, arguments, size, used)                         \
    WRAPPER(type, name, parameters) {                                                              \
        size_t whole = active_watcher ? size : 0;                                                  \
        bool is_watched = begin(buffer, whole);                                                    \
        type result = NEXT(name) arguments;                                                        \
        if (is_watched)                                                                            \
            end(buffer, whole, used, writes);                                                      \
        return result;                                                                             \
    }

#define LIST(...) __VA_ARGS__

/* For a descriptor, a buffer, its size, and more. */
#define WRAP_IO(name, writes, parameters, arguments)                                               \
    WRAP_BUFFER(ssize_t, name, writes, (int file, void *buffer, size_t size LIST parameters),      \
                (file, buffer, size LIST arguments), size, bytes_of(result))

#define WRAP_STREAM(name, writes)                                                                  \
    WRAP_BUFFER(size_t, name, writes, (void *buffer, size_t size, size_t count, FILE *file),       \
                (buffer, size, count, file), (size * count), (size * result))

#define WRAP_CHECKED_STREAM(name)                                                                  \
    WRAP_BUFFER(size_t, name, WRITES,                                                              \
                (void *buffer, size_t room, size_t size, size_t count, FILE *file),                \
                (buffer, room, size, count, file), (size * count), (size * result))

/* clang-format off */
WRAP_IO(read, WRITES, (), ())
WRAP_IO(pread, WRITES, (, off_t at), (, at))
WRAP_IO(pread64, WRITES, (, off_t at), (, at))
WRAP_IO(recv, WRITES, (, int flags), (, flags))
WRAP_IO(recvfrom, WRITES, (, int flags, void *peer, void *length), (, flags, peer, length))
WRAP_IO(__read_chk, WRITES, (, size_t room), (, room))
WRAP_IO(__pread_chk, WRITES, (, off_t at, size_t room), (, at, room))
WRAP_IO(__pread64_chk, WRITES, (, off_t at, size_t room), (, at, room))
WRAP_IO(__recv_chk, WRITES, (, size_t room, int flags), (, room, flags))
WRAP_IO(__recvfrom_chk, WRITES, (, size_t room, int flags, void *peer, void *length),
        (, room, flags, peer, length))
WRAP_IO(write, READS, (), ())
WRAP_IO(pwrite, READS, (, off_t at), (, at))
WRAP_IO(pwrite64, READS, (, off_t at), (, at))
WRAP_IO(send, READS, (, int flags), (, flags))
WRAP_IO(sendto, READS, (, int flags, void *peer, socklen_t length), (, flags, peer, length))
WRAP_STREAM(fread, WRITES)
WRAP_STREAM(fread_unlocked, WRITES)
WRAP_CHECKED_STREAM(__fread_chk)
WRAP_CHECKED_STREAM(__fread_unlocked_chk)
WRAP_STREAM(fwrite, READS)
WRAP_STREAM(fwrite_unlocked, READS)
WRAP_BUFFER(int, fputs, READS, (char *buffer, FILE *file), (buffer, file), strlen(buffer), 0)
WRAP_BUFFER(int, puts, READS, (char *buffer), (buffer), strlen(buffer), 0)
WRAP_BUFFER(ssize_t, getrandom, WRITES, (void *buffer, size_t size, unsigned flags),
            (buffer, size, flags), size, bytes_of(result))
/* clang-format on */

/* Of several buffers, those that are watched. */
struct marks {
    size_t count;
    uint8_t bits[IOV_MAX / CHAR_BIT];
};

static struct marks begin_all(const struct iovec *parts, size_t count) {
    struct marks marks = {active_watcher && parts && count <= IOV_MAX ? count : 0};
    for (size_t i = 0; i < marks.count; i++)
        if (begin(parts[i].iov_base, parts[i].iov_len))
            marks.bits[i / CHAR_BIT] |= (uint8_t)(1 << i % CHAR_BIT);
    return marks;
}

static void end_all(const struct iovec *parts, const struct marks *marks, size_t used,
                    bool writes) {
    for (size_t i = 0; parts && i < marks->count; i++) {
        if (marks->bits[i / CHAR_BIT] >> i % CHAR_BIT & 1)
            end(parts[i].iov_base, parts[i].iov_len, used, writes);
        used -= used < parts[i].iov_len ? used : parts[i].iov_len;
    }
}

#define WRAP_PARTS(name, writes, parameters, arguments, parts, count)                              \
    WRAPPER(ssize_t, name, parameters) {                                                           \
        struct marks marks = begin_all(parts, (size_t)(count));                                    \
        ssize_t result = NEXT(name) arguments;                                                     \
        end_all(parts, &marks, bytes_of(result), writes);                                          \
        return result;                                                                             \
    }

#define WRAP_VECTOR(name, writes, parameters, arguments)                                           \
    WRAP_PARTS(name, writes, (int file, const struct iovec *parts, int count LIST parameters),     \
               (file, parts, count LIST arguments), parts, count)

#define WRAP_MESSAGE(name, writes)                                                                 \
    WRAP_PARTS(name, writes, (int file, struct msghdr *message, int flags),                        \
               (file, message, flags), message ? message->msg_iov : NULL,                          \
               message ? message->msg_iovlen : 0)
/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
WRAP_VECTOR(readv, WRITES, (), ())
WRAP_VECTOR(preadv, WRITES, (, off_t at), (, at))
WRAP_VECTOR(preadv64, WRITES, (, off_t at), (, at))
WRAP_VECTOR(preadv2, WRITES, (, off_t at, int flags), (, at, flags))
WRAP_VECTOR(preadv64v2, WRITES, (, off_t at, int flags), (, at, flags))
WRAP_VECTOR(writev, READS, (), ())
WRAP_VECTOR(pwritev, READS, (, off_t at), (, at))
WRAP_VECTOR(pwritev64, READS, (, off_t at), (, at))
WRAP_VECTOR(pwritev2, READS, (, off_t at, int flags), (, at, flags))
WRAP_VECTOR(pwritev64v2, READS, (, off_t at, int flags), (, at, flags))
WRAP_MESSAGE(recvmsg, WRITES)
WRAP_MESSAGE(sendmsg, READS)
/* clang-format on */

/* Any argument may point to a struct, or to a buffer whose size is the next argument. Like
 * the C library, this reads six, however many there are. */
__attribute__((no_sanitize("address"))) long wrap_syscall(long number, ...) __asm__("syscall");
WRAPPER(long, syscall, (long number, ...)) {
    void *words[SYSTEM_CALL_ARGUMENTS];
    struct iovec parts[SYSTEM_CALL_ARGUMENTS - 1];
    va_list arguments;
    va_start(arguments, number);
    for (size_t i = 0; i < SYSTEM_CALL_ARGUMENTS; i++)
        words[i] = va_arg(arguments, void *);
    va_end(arguments);
    for (size_t i = 0; i < SYSTEM_CALL_ARGUMENTS - 1; i++) {
        size_t next = (uintptr_t)words[i + 1];
        bool is_size = next > LARGEST_STRUCT && next <= LARGEST_GUESS;
        parts[i] = (struct iovec){words[i], is_size ? next : LARGEST_STRUCT};
    }
    struct marks marks = begin_all(parts, SYSTEM_CALL_ARGUMENTS - 1);
    long result = NEXT(syscall)(number, words[0], words[1], words[2], words[3], words[4], words[5]);
    end_all(parts, &marks, 0, READS);
    return result;
}
