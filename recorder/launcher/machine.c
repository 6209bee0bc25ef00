#include "recorder/launcher/machine.h"

#include "recorder/config/settings.h"
#include "support/message.h"
#include "support/paths.h"
#include "support/system.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define NO_GPU_REMEDY "Record on a machine with an NVIDIA GPU; the trace can be analyzed anywhere"

bool no_other_tool_attached(void) {
    static const char *const variables[] = {INJECTION_VARIABLE, "NV_SANITIZER_INJECTION_PORT_BASE"};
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
    unsetenv(INJECTION_VARIABLE); /* The launcher's own use of the driver is not the program's. */
    int (*initialize)(unsigned) = NULL;
    find_function(dlopen(DRIVER_LIBRARY, RTLD_LAZY), "cuInit", (void *)&initialize);
    int error = initialize ? initialize(0) : -1;
    if (error)
        message("no GPU: the NVIDIA driver finds none that it can use (cuInit gave error %d). "
                "Check nvidia-smi and CUDA_VISIBLE_DEVICES. " NO_GPU_REMEDY,
                error);
    return !error;
}

/* As the shell would. */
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

enum {
    MOST_PLACES = 9,
};

struct toolkit_library {
    const char *file, *title, *package, *variable;
    const char *places[MOST_PLACES]; /* From a toolkit's root, and from its programs. */
    const char *program, *configured;
};

static char *library_under(const struct toolkit_library *library, const char *directory) {
    char *found = NULL;
    for (size_t i = 0; directory && !found && i < MOST_PLACES && library->places[i]; i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s%s", directory, library->places[i], library->file);
        found = realpath(path, NULL);
    }
    return found;
}

static char *library_near_program(const struct toolkit_library *library, const char *name) {
    char *program = name ? find_program(name) : NULL;
    char *directory = program ? path_beside(program, "") : NULL;
    char *found = library_under(library, directory);
    free(directory);
    free(program);
    return found;
}

/* In a Python or conda environment. NVIDIA's wheels together form a toolkit among its packages. */
static char *library_in_environment(const struct toolkit_library *library, const char *prefix) {
    int directory = prefix ? open(prefix, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
    if (directory < 0)
        return NULL;
    char pattern[PATH_MAX]; /* Not by the prefix's name, in which glob might see wildcards. */
    snprintf(pattern, sizeof pattern, "/proc/self/fd/%d/lib*/python3*/*-packages/" WHEELS_DIRECTORY,
             directory);
    glob_t toolkits = {0};
    glob(pattern, 0, NULL, &toolkits);
    char *found = NULL;
    for (size_t i = 0; !found && i < toolkits.gl_pathc; i++)
        found = library_under(library, toolkits.gl_pathv[i]);
    globfree(&toolkits);
    close(directory);
    return found ? found : library_under(library, prefix);
}

/* Where pip has put racetape, it has also put the versions of NVIDIA's wheels that fit. */
static char *library_beside_racetape(const struct toolkit_library *library) {
    static const char installed[] = "/lib/racetape/";
    char *directory = path_beside_program("");
    size_t length = directory ? strlen(directory) : 0;
    char *found = NULL;
    if (length > strlen(installed) && !strcmp(directory + length - strlen(installed), installed)) {
        directory[length - strlen(installed)] = '\0';
        found = library_in_environment(library, directory);
    }
    free(directory);
    return found;
}

/* The real path of a virtual environment's Python lies in the installation that it was made from,
 * whose packages it may share. */
static char *search_active_environments(const struct toolkit_library *library) {
    char *python = find_program("python3");
    char *installation = python ? path_beside(python, "..") : NULL;
    char *found = library_in_environment(library, getenv("VIRTUAL_ENV"));
    found = found ? found : library_in_environment(library, getenv("CONDA_PREFIX"));
    found = found ? found : library_in_environment(library, installation);
    free(installation);
    free(python);
    return found;
}

static char *search_toolkits(const struct toolkit_library *library) {
    char *found = library_beside_racetape(library);
    found = found ? found : library_under(library, getenv("CUDA_HOME"));
    found = found ? found : library_under(library, getenv("CUDA_PATH"));
    found = found ? found : library_near_program(library, library->program);
    found = found ? found : library_near_program(library, "nvcc");
    found = found ? found : search_active_environments(library);
    found = found ? found : library_under(library, "/usr/local/cuda");
    return found ? found : library_under(library, library->configured);
}

static char *find_library(const struct toolkit_library *library) {
    const char *chosen = getenv(library->variable);
    bool is_chosen = chosen && *chosen;
    char *found = is_chosen ? library_under(library, chosen) : search_toolkits(library);
    if (!found && is_chosen)
        found = realpath(chosen, NULL);
    if (!found)
        message("cannot find %s%s%s. Install the CUDA Toolkit's %s, or set %s to the path of %s",
                library->title, is_chosen ? " at " : "", is_chosen ? chosen : "", library->package,
                library->variable, library->file);
    return found;
}

char *find_sanitizer_library(void) {
    return find_library(&(struct toolkit_library){
        .file = "libsanitizer-public.so",
        .title = "the Sanitizer library",
        .package =
            "Compute Sanitizer (package cuda-sanitizer, or nvidia-cuda-sanitizer-api for pip)",
        .variable = SANITIZER_VARIABLE,
        .places = {"", "compute-sanitizer/", "../compute-sanitizer/", "lib/", "../lib/"},
        .program = "compute-sanitizer",
        .configured = CONFIGURED_SANITIZER_DIRECTORY,
    });
}

char *find_cupti_library(void) {
    return find_library(&(struct toolkit_library){
        .file = CUPTI_LIBRARY,
        .title = "CUPTI",
        .package = "CUPTI (package cuda-cupti, or nvidia-cuda-cupti for pip)",
        .variable = CUPTI_VARIABLE,
        .places = {"", "lib64/", "lib/", "extras/CUPTI/lib64/", "../lib64/", "../lib/",
                   "../extras/CUPTI/lib64/", "../lib/x86_64-linux-gnu/",
                   "../lib/aarch64-linux-gnu/"},
        .configured = CONFIGURED_CUPTI_DIRECTORY,
    });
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
    static const struct toolkit_library ptxas = {.file = "ptxas", .places = {"bin/"}};
    char *toolkit = path_beside(sanitizer_library, "..");
    char *found = program_at(toolkit, "/bin/ptxas");
    free(toolkit);
    found = found ? found : program_at(getenv("CUDA_HOME"), "/bin/ptxas");
    found = found ? found : program_at(getenv("CUDA_PATH"), "/bin/ptxas");
    found = found ? found : find_program("ptxas");
    found = found ? found : library_beside_racetape(&ptxas);
    found = found ? found : search_active_environments(&ptxas);
    return found ? found : program_at("/usr/local/cuda", "/bin/ptxas");
}

char *find_ptxas(const char *sanitizer_library, bool is_required) {
    const char *chosen = getenv(PTXAS_VARIABLE);
    bool is_chosen = chosen && *chosen;
    char *found = is_chosen ? program_at(chosen, "") : search_ptxas(sanitizer_library);
    if (!found && (is_required || is_chosen))
        message("cannot find ptxas%s%s, %s. Install the CUDA Toolkit's compiler (package "
                "cuda-nvcc, or nvidia-cuda-nvcc for pip), or set " PTXAS_VARIABLE
                " to the path of ptxas",
                is_chosen ? " at " : "", is_chosen ? chosen : "",
                is_required ? "which --engine inline needs" : "so the binary engine records all");
    return found;
}

bool set_variable(const char *name, const char *value) {
    bool is_set = (value ? setenv(name, value, 1) : unsetenv(name)) == 0;
    if (!is_set)
        message("cannot set %s: %s", name, strerror(errno));
    return is_set;
}

bool set_number(const char *name, uint64_t number) {
    char text[32];
    snprintf(text, sizeof text, "%" PRIu64, number);
    return set_variable(name, number ? text : NULL);
}

/* The driver and NVTX say nothing when they cannot load a library, so try that here. */
bool set_library(const char *variable, const char *file, const char *title) {
    char *path = path_beside_program(file);
    bool is_loaded = path && dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!is_loaded)
        message("cannot load %s: %s. Install what is missing, or reinstall racetape", title,
                path ? dlerror() : strerror(errno));
    bool is_set = is_loaded && set_variable(variable, path);
    free(path);
    return is_set;
}
