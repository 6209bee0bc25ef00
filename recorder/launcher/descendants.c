#include "recorder/launcher/descendants.h"

#include "support/map.h"
#include "support/message.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Such as cuda00001400006 and cuda-EvtHandlr. */
static const char driver_threads[] = "cuda@(0+([0-9a-f])|-EvtHandlr)";

/* Scripts often leave these running. They launch no kernel, and start no program that does. Linux
 * keeps 15 bytes of a name. */
static const char harmless_programs[] =
    "@(sleep|cat|tee|tail|ssh-agent|gpg-agent|sccache|Xvfb|nvidia-smi|nvidia-cuda-mps)";

enum {
    MAX_UNRELATED = 256,
    MAX_GENERATIONS = 1024,
    PATH_BYTES = 64,
    STATUS_BYTES = 8192,

    /* How often a new process or thread is looked at: it may be changing its parent or its name. */
    PROCESS_LOOKS = 3,
    THREAD_LOOKS = 50,
    IS_DESCENDANT = 1000, /* These two stand for the count of a process. */
    USES_CUDA,
};

/* Children of a shell that has made itself the launcher by exec, such as a tee of its output. */
static pid_t unrelated[MAX_UNRELATED];
static size_t unrelated_count;

/* From the id of each process, and of each other thread of a descendant, to a count of looks. */
static struct map looks;

/* Empty if the process is gone. */
static char *read_entry(pid_t process, const char *entry, char *text, size_t size) {
    char path[2 * PATH_BYTES];
    snprintf(path, sizeof path, "/proc/%d/%s", (int)process, entry);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? 0 : read(file, text, size - 1);
    text[length > 0 ? length : 0] = '\0';
    if (file >= 0)
        close(file);
    return text;
}

/* 0 if it is gone. `is_zombie` may be NULL. */
static pid_t parent_of(pid_t process, bool *is_zombie) {
    char text[256];
    const char *name_end = strrchr(read_entry(process, "stat", text, sizeof text), ')');
    if (is_zombie)
        *is_zombie = name_end && name_end[strlen(") ")] == 'Z';
    return name_end ? (pid_t)strtol(name_end + strlen(") S"), NULL, 10) : 0;
}

static bool is_descendant(pid_t process) {
    for (unsigned generation = 0; process > 1 && generation < MAX_GENERATIONS; generation++) {
        for (size_t i = 0; i < unrelated_count; i++)
            if (unrelated[i] == process)
                return false;
        process = parent_of(process, NULL);
        if (process == getpid())
            return true;
    }
    return false;
}

/* Of a process or thread in a directory of /proc, which may be NULL. At the end it closes that. */
static pid_t next_id(DIR *directory) {
    for (const struct dirent *entry; directory && (entry = readdir(directory));)
        if (isdigit((unsigned char)entry->d_name[0]))
            return (pid_t)strtol(entry->d_name, NULL, 10);
    if (directory)
        closedir(directory);
    return 0;
}

void adopt_descendants(void) {
    siginfo_t info;
    bool has_children = waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
    DIR *processes = opendir("/proc");
    for (pid_t process; (process = next_id(processes));) {
        map_try_put(&looks, (uint64_t)process, PROCESS_LOOKS);
        if (has_children && unrelated_count < MAX_UNRELATED && is_descendant(process))
            unrelated[unrelated_count++] = process;
    }
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

bool reap_descendants(pid_t program) {
    for (;;) {
        siginfo_t info = {0};
        bool has_children = waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
        if (!info.si_pid || info.si_pid == program)
            return has_children;
        waitpid(info.si_pid, NULL, 0);
    }
}

unsigned signal_descendants(int signal) {
    unsigned count = 0;
    DIR *processes = opendir("/proc");
    for (pid_t process; (process = next_id(processes));)
        count += is_descendant(process) && kill(process, signal) == 0;
    return count;
}

/* Without a pid if it is gone, or harmless. */
static struct descendant describe(pid_t process) {
    char status[STATUS_BYTES];
    struct descendant descendant = {process};
    if (sscanf(read_entry(process, "status", status, sizeof status), "Name: %15[^\n]",
               descendant.name) != 1 ||
        fnmatch(harmless_programs, descendant.name, FNM_EXTMATCH) == 0)
        return (struct descendant){0};
    for (char *at = descendant.name; *at; at++)
        *at = isprint((unsigned char)*at) ? *at : '?';
    char *ids = strstr(status, "\nNSpid:");
    for (char *at = ids ? ids + strlen("\nNSpid:") : NULL; at && *at == '\t';)
        descendant.pid = (pid_t)strtol(at + 1, &at, 10);
    return descendant;
}

/* A child of the launcher that shows as a zombie, and was not reaped, still has other threads. */
struct descendant find_running_descendant(void) {
    struct descendant found = {0};
    DIR *processes = opendir("/proc");
    for (pid_t process; (process = next_id(processes));) {
        bool is_zombie = false;
        if (!found.pid && is_descendant(process) &&
            (parent_of(process, &is_zombie) == getpid() || !is_zombie))
            found = describe(process);
    }
    return found;
}

static bool has_driver_thread(pid_t process, struct map *next_looks) {
    char path[PATH_BYTES];
    snprintf(path, sizeof path, "/proc/%d/task", (int)process);
    DIR *threads = opendir(path);
    bool has_one = false;
    for (pid_t thread; (thread = next_id(threads));) {
        if (thread == process)
            continue;
        uint32_t count = map_get(&looks, (uint64_t)thread);
        if (count < THREAD_LOOKS) {
            char name[PROCESS_NAME_BYTES];
            snprintf(path, sizeof path, "task/%d/comm", (int)thread);
            name[strcspn(read_entry(process, path, name, sizeof name), "\n")] = '\0';
            has_one |= fnmatch(driver_threads, name, FNM_EXTMATCH) == 0;
            count++;
        }
        map_try_put(next_looks, (uint64_t)thread, count);
    }
    return has_one;
}

/* The map is made anew each time, so that an id that is used again counts as new. */
void watch_descendants(struct descendants *cuda_users) {
    struct map next_looks = {0};
    DIR *processes = opendir("/proc");
    for (pid_t process; (process = next_id(processes));) {
        uint32_t count = map_get(&looks, (uint64_t)process);
        if (count < PROCESS_LOOKS)
            count = is_descendant(process) ? IS_DESCENDANT : count + 1;
        if (count == IS_DESCENDANT && has_driver_thread(process, &next_looks)) {
            struct descendant user = describe(process);
            count = !user.pid || TRY_PUSH(cuda_users->list, user) ? USES_CUDA : count;
        }
        map_try_put(&next_looks, (uint64_t)process, count);
    }
    map_release(&looks);
    looks = next_looks;
}
