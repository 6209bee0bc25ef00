#include "recorder/launcher/programs.h"

#include "recorder/launcher/options.h"
#include "support/message.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *find_program(const char *name) {
    if (strchr(name, '/'))
        return realpath(name, NULL);
    const char *directories = getenv("PATH");
    for (const char *at = directories ? directories : "/bin:/usr/bin";; at++) {
        int length = (int)strcspn(at, ":");
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s%s%s", length, at, length ? "/" : "", name);
        if (access(path, X_OK) == 0)
            return realpath(path, NULL);
        at += length;
        if (!*at)
            return NULL;
    }
}

int program_failed_to_start(const char *name, int error) {
    message("cannot run '%s': %s", name, strerror(error));
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE;
}

int check_program(const char *name) {
    char *path = find_program(name);
    int error = path && access(path, X_OK) == 0 ? 0 : errno;
    free(path);
    if (error && !strchr(name, '/'))
        error = ENOENT;
    return error ? program_failed_to_start(name, error) : 0;
}
