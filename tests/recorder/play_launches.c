/* play_launches IMAGE CUBIN ACTION...: a simulated program for `racetape record`, with the recorder
 * linked in. It loads the image, which compiles to the cubin, and prints how each kernel runs. An
 * action is a kernel's name, "graph:" and the one-letter names of the graph's kernels, or one of
 * the words in `act`. */
#include "recorder/images/elf_image.h"
#include "recorder/images/files.h"
#include "recorder/inject/flights.h"
#include "recorder/ptx/rewrite.h"
#include "tests/recorder/mock_cuda.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int InitializeInjection(void);

enum {
    BLOCKS = 7,
    SHARED_BYTES = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
};

static bool is_rewritten;
static uint64_t last_grid = 100;

static void report(Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id, const void *data) {
    mock.callback(NULL, domain, id, data);
}

static void report_call(const char *name, void *parameters, Sanitizer_ApiCallbackSite site) {
    CUresult result = mock.has_faulted ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_SUCCESS;
    report(strstr(name, "cuda") ? SANITIZER_CB_DOMAIN_RUNTIME_API : SANITIZER_CB_DOMAIN_DRIVER_API,
           UINT32_MAX,
           &(Sanitizer_CallbackData){site, name, parameters, &result, NULL, MOCK_CONTEXT});
}

static void call(const char *name, void *parameters) {
    report_call(name, parameters, SANITIZER_API_ENTER);
    report_call(name, parameters, SANITIZER_API_EXIT);
}

static void load(char *image, char *cubin) {
    char *parameters[] = {NULL, image};
    report_call("cuModuleLoadData", parameters, SANITIZER_API_ENTER);
    is_rewritten = parameters[1] != image;
    cubin = is_rewritten ? parameters[1] : cubin;
    report(SANITIZER_CB_DOMAIN_RESOURCE, SANITIZER_CBID_RESOURCE_MODULE_LOADED,
           &(Sanitizer_ResourceModuleData){MOCK_CONTEXT, MOCK_MODULE,
                                           elf_image_size(cubin, SIZE_MAX), cubin});
    report_call("cuModuleLoadData", parameters, SANITIZER_API_EXIT);
}

/* The one warp of each block in the sample only exits. */
static void send_packets(uint64_t name) {
    struct device_ring *ring = &mock.state->ring;
    for (uint64_t block = 0; block < BLOCKS; block++) {
        uint64_t words[RING_ALIGN_WORDS] = {
            name | rt_pack(is_rewritten ? 3 : 4, RT_PACKET_WORDS) | rt_pack(1, RT_PACKET_LAST),
            block,
            is_rewritten
                ? UINT32_MAX
                : rt_pack(RT_TOKEN_EVENT, RT_TOKEN_TYPE) | rt_pack(RT_EVENT_EXIT, RT_EVENT_KIND),
            UINT32_MAX};
        for (size_t i = 0; i < RING_ALIGN_WORDS && rt_is_sampled(block, mock.state->block_step);
             i++)
            __atomic_store_n(&ring->words[ring->reserved++],
                             words[i] | ring_lap_bit(0, ring->capacity), __ATOMIC_RELAXED);
    }
}

static void run(const Sanitizer_LaunchData *launch) {
    const struct mock_function *function = (const void *)launch->function;
    const char *unwanted = getenv("UNWANTED");
    bool sends = is_rewritten ? !strstr(function->name, PLAIN_PREFIX) &&
                                    !(unwanted && strcmp(unwanted, function->name) == 0)
                              : mock.is_patched && rt_unpack(mock.callback_word, CALLBACK_GENUINE);
    printf("%s%s%.0d\n", function->name,
           sends             ? "+"
           : mock.is_patched ? "-"
                             : "",
           function->attributes[SHARED_BYTES]);
    uint32_t serial = (uint32_t)rt_unpack(mock.callback_word, CALLBACK_SERIAL);
    if (sends && !mock.is_busy)
        send_packets(is_rewritten ? logged_flight_name(launch->gridId) |
                                        rt_pack(RT_PACKET_LOG, RING_PACKET_KIND)
                                  : flight_name(serial, launch->gridId));
}

static Sanitizer_LaunchData launch_of(CUfunction function, uint64_t grid) {
    return (Sanitizer_LaunchData){MOCK_CONTEXT,
                                  .module = MOCK_MODULE,
                                  function,
                                  ((struct mock_function *)function)->name,
                                  BLOCKS,
                                  1,
                                  1,
                                  RT_WARP_LANES,
                                  1,
                                  1,
                                  .gridId = grid};
}

static void launch(const char *name) {
    CUlaunchConfig config = {BLOCKS, 1, 1, RT_WARP_LANES, 1, 1};
    void *parameters[] = {&config, mock_function(name)};
    report_call("cuLaunchKernelEx", parameters, SANITIZER_API_ENTER);
    Sanitizer_LaunchData data = launch_of(parameters[1], ++last_grid);
    mock.is_launching = true;
    if (!mock.is_capturing) {
        report(SANITIZER_CB_DOMAIN_LAUNCH, SANITIZER_CBID_LAUNCH_BEGIN, &data);
        run(&data);
    }
    mock.is_launching = false;
    report_call("cuLaunchKernelEx", parameters, SANITIZER_API_EXIT);
}

static void launch_graph(const char *names) {
    CUgraphExec instance = (CUgraphExec)&last_grid;
    Sanitizer_GraphNodeLaunchData nodes[8];
    report_call("cuGraphLaunch", &instance, SANITIZER_API_ENTER);
    mock.is_launching = true;
    report(SANITIZER_CB_DOMAIN_GRAPHS, SANITIZER_CBID_GRAPHS_LAUNCH_BEGIN,
           &(Sanitizer_GraphLaunchData){MOCK_CONTEXT, .graphExec = instance});
    for (size_t i = 0; names[i]; i++) {
        nodes[i] = (Sanitizer_GraphNodeLaunchData){
            instance, .node = (CUgraphNode)&nodes[i], CU_GRAPH_NODE_TYPE_KERNEL,
            .launchData = launch_of(mock_function((char[]){names[i], '\0'}), i)};
        report(SANITIZER_CB_DOMAIN_GRAPHS, SANITIZER_CBID_GRAPHS_NODE_LAUNCH_BEGIN, &nodes[i]);
    }
    for (size_t i = 0; names[i]; i++)
        run(&nodes[i].launchData);
    mock.is_launching = false;
    report_call("cuGraphLaunch", &instance, SANITIZER_API_EXIT);
}

static void act(const char *action) {
    if (strncmp(action, "graph:", strlen("graph:")) == 0) {
        launch_graph(action + strlen("graph:"));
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
    } else {
        launch(action);
    }
}

static char *content_of(const char *path) {
    size_t size = 0;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    return file < 0 ? NULL : read_whole_file(file, &size);
}

int main(int argc, char **argv) {
    InitializeInjection();
    if (argc < 3 || !mock.callback)
        return 2;
    report(SANITIZER_CB_DOMAIN_RESOURCE, SANITIZER_CBID_RESOURCE_CONTEXT_CREATION_FINISHED,
           &(Sanitizer_ResourceContextData){MOCK_CONTEXT});
    char *image = content_of(argv[1]);
    char *cubin = content_of(argv[2]);
    load(image, cubin);
    free(image);
    free(cubin);
    for (int i = 3; i < argc; i++)
        act(argv[i]);
    return 0;
}
