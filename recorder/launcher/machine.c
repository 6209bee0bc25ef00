#include "recorder/launcher/machine.h"

#include "recorder/launcher/options.h"
#include "recorder/settings.h"
#include "support/message.h"
#include "support/paths.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SANITIZER_LIBRARY "libsanitizer-public.so"
#define NO_GPU_REMEDY "Record on a machine with an NVIDIA GPU; the trace can be analyzed anywhere"

/* The real path of a program, found as the shell would, or NULL. */
static char *find_program(const char *name) {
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

bool no_other_tool_attached(void) {
    static const char *const variables[] = {"CUDA_INJECTION64_PATH",
                                            "NV_SANITIZER_INJECTION_PORT_BASE"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        if (value && *value) {
            message("another tool is already attached to CUDA (%s=%s), and only one can be. Run "
                    "racetape outside that tool, or unset the variable",
                    variables[i], value);
            return false;
        }
    }
    return true;
}

bool driver_is_installed(void) {
    if (dlopen(DRIVER_LIBRARY, RTLD_LAZY))
        return true;
    message("no GPU: the NVIDIA driver is not installed (%s). " NO_GPU_REMEDY, dlerror());
    return false;
}

bool gpu_is_usable(void) {
    int (*initialize)(unsigned) = NULL;
    void *symbol = dlsym(dlopen(DRIVER_LIBRARY, RTLD_LAZY), "cuInit");
    memcpy(&initialize, &symbol, sizeof symbol);
    int error = initialize ? initialize(0) : -1;
    if (error)
        message("no GPU: the NVIDIA driver finds none that it can use (cuInit gave error %d). "
                "Check nvidia-smi and CUDA_VISIBLE_DEVICES. " NO_GPU_REMEDY,
                error);
    return !error;
}

static char *library_under(const char *directory) {
    static const char *const places[] = {"", "compute-sanitizer/", "../compute-sanitizer/"};
    char *found = NULL;
    for (size_t i = 0; directory && !found && i < COUNT_OF(places); i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s" SANITIZER_LIBRARY, directory, places[i]);
        found = realpath(path, NULL);
    }
    return found;
}

static char *library_near_program(const char *name) {
    char *program = find_program(name);
    char *directory = program ? path_beside(program, "") : NULL;
    char *found = library_under(directory);
    free(directory);
    free(program);
    return found;
}

static char *search_toolkits(void) {
    char *found = library_under(getenv("CUDA_HOME"));
    found = found ? found : library_under(getenv("CUDA_PATH"));
    found = found ? found : library_near_program("compute-sanitizer");
    found = found ? found : library_near_program("nvcc");
    found = found ? found : library_under("/usr/local/cuda");
    return found ? found : library_under(CONFIGURED_SANITIZER_DIRECTORY);
}

char *find_sanitizer_library(void) {
    const char *chosen = getenv(SANITIZER_VARIABLE);
    bool is_chosen = chosen && *chosen;
    char *found = is_chosen ? library_under(chosen) : search_toolkits();
    if (!found && is_chosen)
        found = realpath(chosen, NULL);
    if (!found)
        message("cannot find the Sanitizer library%s%s. Install the CUDA Toolkit's Compute "
                "Sanitizer (package cuda-sanitizer), or set " SANITIZER_VARIABLE
                " to the path of " SANITIZER_LIBRARY,
                is_chosen ? " at " : "", is_chosen ? chosen : "");
    return found;
}

/* The real path of `directory` and `name` joined, if that is a program. */
static char *program_at(const char *directory, const char *name) {
    char path[PATH_MAX];
    struct stat info;
    if (!directory || !*directory)
        return NULL;
    snprintf(path, sizeof path, "%s%s", directory, name);
    bool is_program = stat(path, &info) == 0 && S_ISREG(info.st_mode) && access(path, X_OK) == 0;
    return is_program ? realpath(path, NULL) : NULL;
}

static char *search_ptxas(const char *sanitizer_library) {
    char *toolkit = path_beside(sanitizer_library, "..");
    char *found = program_at(toolkit, "/bin/ptxas");
    free(toolkit);
    found = found ? found : program_at(getenv("CUDA_HOME"), "/bin/ptxas");
    found = found ? found : program_at(getenv("CUDA_PATH"), "/bin/ptxas");
    found = found ? found : find_program("ptxas");
    return found ? found : program_at("/usr/local/cuda", "/bin/ptxas");
}

char *find_ptxas(const char *sanitizer_library, bool is_required) {
    const char *chosen = getenv(PTXAS_VARIABLE);
    bool is_chosen = chosen && *chosen;
    char *found = is_chosen ? program_at(chosen, "") : search_ptxas(sanitizer_library);
    if (!found && (is_required || is_chosen))
        message("cannot find ptxas%s%s, %s. Install the CUDA Toolkit's compiler (package "
                "cuda-nvcc), or set " PTXAS_VARIABLE " to the path of ptxas",
                is_chosen ? " at " : "", is_chosen ? chosen : "",
                is_required ? "which --engine inline needs" : "so the binary engine records all");
    return found;
}
