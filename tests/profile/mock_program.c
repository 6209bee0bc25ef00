/* Plays a CUDA program to the mock of CUPTI, from a script on standard input:
 *
 *   context | destroy
 *   image FILE | file FILE     loading, from memory or from the file
 *   module CUBIN               which later samples are in
 *   launch NAME BLOCKS THREADS COUNT NANOSECONDS GAP
 *   samples|late FUNCTION OFFSET ISSUED MEMORY BARRIER OTHER IDLE
 *   fail                       CUPTI does, and the program waits until it is back
 *   run COMMAND                in a shell
 *   kill TEXT                  itself, once a file of the profile holds the text
 */
#include "recorder/code/images/whole_files.h"
#include "recorder/config/settings.h"
#include "support/child.h"
#include "support/system.h"
#include "tests/profile/mock.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <glob.h>
#include <search.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static uint64_t now_ns = 1000000000, last_cubin;
static void *names; /* CUPTI keeps them to the end. */

static char *next_word(void) {
    char *word = strtok(NULL, " \n");
    if (!word)
        abort();
    return word;
}

static uint64_t next_number(void) {
    return strtoull(next_word(), NULL, 0);
}

static int compare_names(const void *one, const void *other) {
    return strcmp(one, other);
}

static char *next_name(void) {
    char *name = strdup(next_word());
    char *kept = *(char **)tsearch(name, &names, compare_names);
    if (kept != name)
        free(name);
    return kept;
}

static char *read_path(const char *path, size_t *size) {
    int file = open(path, O_RDONLY);
    char *bytes = read_whole_file(file, size);
    close(file);
    return bytes;
}

static void load_image(CUpti_CallbackId call, const char *image_or_path) {
    const void *parameters[] = {NULL, image_or_path};
    CUpti_CallbackData data = {CUPTI_API_ENTER, .functionParams = (const void *)parameters};
    mock_call_back(CUPTI_CB_DOMAIN_DRIVER_API, call, &data);
}

static void report_resource(CUpti_CallbackId id, void *descriptor) {
    CUpti_ResourceData data = {(CUcontext)&now_ns, .resourceDescriptor = descriptor};
    mock_call_back(CUPTI_CB_DOMAIN_RESOURCE, id, &data);
}

static void load(bool is_module) {
    size_t size = 0;
    char *image = read_path(next_word(), &size);
    if (is_module) {
        last_cubin = mock_checksum(image, size);
        report_resource(CUPTI_CBID_RESOURCE_MODULE_LOADED,
                        &(CUpti_ModuleResourceData){1, size, image});
    } else {
        load_image(CUPTI_DRIVER_TRACE_CBID_cuLibraryLoadData, image);
    }
    free(image);
}

static void launch(void) {
    CUpti_ActivityKernel9 kernel = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, .name = next_name()};
    kernel.gridX = (int32_t)next_number();
    kernel.blockX = (int32_t)next_number();
    kernel.gridY = kernel.gridZ = kernel.blockY = kernel.blockZ = 1;
    uint64_t count = next_number();
    uint64_t duration = next_number();
    for (uint64_t gap = next_number(); count > 0; count--) {
        kernel.start = now_ns + gap;
        kernel.end = now_ns = kernel.start + duration;
        mock_add_kernel(&kernel);
    }
}

static void sample(bool is_late) {
    struct mock_samples samples = {last_cubin, .function = next_name()};
    samples.offset = next_number();
    for (size_t i = 0; i < MOCK_STALLS; i++)
        samples.counts[i] = (uint32_t)next_number();
    mock_add_samples(&samples, is_late);
}

static void die_once_saved(const char *text) {
    char pattern[4096];
    snprintf(pattern, sizeof pattern, "%s/*" PART_SUFFIX, getenv(PARTS_VARIABLE));
    for (glob_t found; glob(pattern, 0, NULL, &found) == 0; globfree(&found)) {
        char *part = read_path(found.gl_pathv[0], &(size_t){0});
        if (part && strstr(part, text))
            raise(SIGKILL);
        free(part);
        sleep_microseconds(10000);
    }
}

static void run_in_shell(char *command) {
    char shell[] = "sh";
    char option[] = "-c";
    int status = 0;
    if (run_child((char *[]){shell, option, command, NULL}, &status) || status)
        abort();
}

static void play(const char *verb) {
    if (strcmp(verb, "context") == 0)
        report_resource(CUPTI_CBID_RESOURCE_CONTEXT_CREATED, NULL);
    else if (strcmp(verb, "destroy") == 0)
        report_resource(CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING, NULL);
    else if (strcmp(verb, "image") == 0 || strcmp(verb, "module") == 0)
        load(*verb == 'm');
    else if (strcmp(verb, "file") == 0)
        load_image(CUPTI_DRIVER_TRACE_CBID_cuModuleLoad, next_word());
    else if (strcmp(verb, "launch") == 0)
        launch();
    else if (strcmp(verb, "samples") == 0 || strcmp(verb, "late") == 0)
        sample(*verb == 'l');
    else if (strcmp(verb, "fail") == 0)
        for (mock_detach(); !mock_is_tracing();)
            sleep_microseconds(10000);
    else if (strcmp(verb, "run") == 0)
        run_in_shell(strtok(NULL, "\n"));
    else if (strcmp(verb, "kill") == 0)
        die_once_saved(next_word());
    else
        abort();
}

int main(void) {
    int (*initialize)(void) = NULL;
    void *library = dlopen(getenv("CUDA_INJECTION64_PATH"), RTLD_NOW);
    if (!find_function(library, "InitializeInjection", (void *)&initialize) || !initialize())
        return 1;
    for (char line[4096]; fgets(line, sizeof line, stdin);)
        play(strtok(line, " \n"));
    return 0;
}
