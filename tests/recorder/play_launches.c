/* play_launches IMAGE[,UNIT...] CUBIN ACTION...: a simulated program for `racetape record`, with
 * the recorder linked in. It loads the image, which compiles to the cubin, and prints how each
 * kernel runs. An action is a kernel's name, "graph:" and the one-letter names of the graph's
 * kernels, "test:" and a test's name, a call of annotations.h, "THREAD>" and actions with commas
 * for a new thread of that name, a word of `act_on_memory` with "=" and numbers, or one of the
 * words in `act` or scenarios.c. */
#include "recorder/host/preload/preload.h"
#include "recorder/intercept/host_work.h"
#include "recorder/transport/contexts.h"
#include "support/system.h"
#include "tests/recorder/mock_program.h"
#include "tests/recorder/scenarios.h"
#include "tests/selection/annotations.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#pragma weak racetape_set_test

int InitializeInjection(void);

static void act(char *action);

static void *act_as_thread(void *argument) {
    char *action = argument;
    pthread_setname_np(pthread_self(), strsep(&action, ">"));
    while (action)
        act(strsep(&action, ","));
    return NULL;
}

static void act_on_memory(const char *word, char *numbers) {
    uint64_t address = strtoull(numbers, NULL, 0);
    if (strcmp(word, "allocate") == 0)
        write_call(
            &(struct rt_record){RT_RECORD_ALLOCATION, .allocation = {address, 256, RT_MEMORY_DEVICE,
                                                                     0, RT_ALLOCATION_BLANK}});
    else if (strcmp(word, "fill") == 0)
        write_transfer(MOCK_CONTEXT, (struct rt_transfer){.width = 4, 1, .target = address});
    for (size_t i = 0; strcmp(word, "args") == 0 && numbers && i < MOCK_PARAMETERS; i++)
        mock.arguments[i] = strtoull(strsep(&numbers, ","), NULL, 0);
}

static void act(char *action) {
    pthread_t thread;
    if (strchr(action, '>')) {
        pthread_create(&thread, NULL, act_as_thread, action);
        pthread_join(thread, NULL);
    } else if (strncmp(action, "test:", strlen("test:")) == 0) {
        racetape_set_test(action + strlen("test:"));
    } else if (strncmp(action, "graph:", strlen("graph:")) == 0) {
        launch_graph(action + strlen("graph:"));
    } else if (strchr(action, ':')) {
        const char *name = strsep(&action, ":");
        annotate(name, action);
    } else if (strchr(action, '=')) {
        const char *word = strsep(&action, "=");
        act_on_memory(word, action);
    } else if (strcmp(action, "instantiate") == 0) {
        instantiate_graph();
    } else if (strcmp(action, "pause") == 0) {
        while (context_find(MOCK_CONTEXT)->in_flight.count)
            sleep_microseconds(100);
        sleep_microseconds(1000);
    } else if (strcmp(action, "remove") == 0) {
        call("cuGraphDestroyNode", (void *[]){mock_node(0)});
    } else if (strcmp(action, "update") == 0 || strcmp(action, "reverse") == 0) {
        mock.has_reversed_edge = *action == 'r';
        update_graph();
    } else if (strcmp(action, "destroy") == 0) {
        destroy_graph();
    } else if (strcmp(action, "busy") == 0 || strcmp(action, "idle") == 0) {
        mock.is_busy = *action == 'b';
    } else if (strcmp(action, "fault") == 0) {
        mock.has_faulted = true;
    } else if (strcmp(action, "grow") == 0) {
        ((struct mock_function *)mock_function("a"))->attributes[SHARED_BYTES]++;
        call("cuFuncSetAttribute", NULL);
    } else if (strncmp(action, "cu", 2) == 0) {
        call(action, NULL);
        mock.is_capturing = strcmp(action, "cuStreamBeginCapture") == 0;
    } else if (!run_scenario(action)) {
        launch(action);
    }
}

int main(int argc, char **argv) {
    if (argc < 3)
        return 2;
    module_files = (struct module_files){strsep(&argv[1], ","), argv[2]};
    for (size_t i = 0; argv[1]; i++)
        module_files.units[i] = strsep(&argv[1], ",");
    InitializeInjection();
    create_context(MOCK_CONTEXT);
    load_module();
    for (int i = 3; i < argc; i++)
        act(argv[i]);
    return 0;
}
