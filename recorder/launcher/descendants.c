#include "recorder/launcher/descendants.h"

#include <dirent.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_STRANGERS = 256,
    MAX_GENERATIONS = 1024,
};

/* Children of a shell that has made itself the launcher by exec, such as a tee of its output. */
static pid_t strangers[MAX_STRANGERS];
static size_t stranger_count;

/* 0 if it is gone. */
static pid_t parent_of(pid_t process) {
    char text[256];
    snprintf(text, sizeof text, "/proc/%d/stat", (int)process);
    FILE *file = fopen(text, "re");
    text[file ? fread(text, 1, sizeof text - 1, file) : 0] = '\0';
    if (file)
        fclose(file);
    const char *name_end = strrchr(text, ')');
    return name_end ? (pid_t)strtol(name_end + strlen(") S"), NULL, 10) : 0;
}

static bool is_descendant(pid_t process) {
    for (unsigned generation = 0; process > 1 && generation < MAX_GENERATIONS; generation++) {
        for (size_t i = 0; i < stranger_count; i++)
            if (strangers[i] == process)
                return false;
        process = parent_of(process);
        if (process == getpid())
            return true;
    }
    return false;
}

static pid_t next_descendant(DIR *processes) {
    for (const struct dirent *entry; processes && (entry = readdir(processes));) {
        pid_t process = (pid_t)strtol(entry->d_name, NULL, 10);
        if (is_descendant(process))
            return process;
    }
    if (processes)
        closedir(processes);
    return 0;
}

void descendants_adopt(void) {
    siginfo_t info;
    bool has_children = waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
    DIR *processes = has_children ? opendir("/proc") : NULL;
    for (pid_t process; (process = next_descendant(processes));)
        if (stranger_count < MAX_STRANGERS)
            strangers[stranger_count++] = process;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

void descendants_reap(pid_t program) {
    for (;;) {
        siginfo_t info = {0};
        waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT);
        if (!info.si_pid || info.si_pid == program)
            return;
        waitpid(info.si_pid, NULL, 0);
    }
}

unsigned descendants_signal(int signal) {
    unsigned count = 0;
    DIR *processes = opendir("/proc");
    for (pid_t process; (process = next_descendant(processes));)
        count += kill(process, signal) == 0;
    return count;
}
