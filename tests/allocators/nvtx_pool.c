/* A pool that describes itself with NVIDIA's own header. */
#include "tests/allocators/mock_runtime.h"

#if __has_include(<nvtx3/nvToolsExtMemCudaRt.h>)
#include <nvtx3/nvToolsExtMemCudaRt.h>

#define HEADER(type) NVTX_EXT_COMPATID_MEM, sizeof(type)
#define SPANS(array) sizeof(array) / sizeof *(array), sizeof *(array), array

static nvtxMemHeapHandle_t add_heap(const char *memory, uint32_t usage) {
    nvtxMemVirtualRangeDesc_t span = {4096, memory};
    return nvtxMemHeapRegister(NULL, &(nvtxMemHeapDesc_t){HEADER(nvtxMemHeapDesc_t), 0, usage,
                                                          NVTX_MEM_TYPE_VIRTUAL_ADDRESS,
                                                          sizeof span, &span});
}

int main(void) {
    char *memory = mock_malloc(8192); /* LEAK */
    nvtxMemHeapHandle_t heap = add_heap(memory, NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR);
    nvtxMemHeapHandle_t other = add_heap(memory + 4096, NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR);
    nvtxMemHeapUnregister(NULL, add_heap(memory, NVTX_MEM_HEAP_USAGE_TYPE_LAYOUT));
    nvtxMemVirtualRangeDesc_t spans[] = {{100, memory}, {200, memory + 256}, {8, memory + 4096}};
    nvtxMemRegionHandle_t handles[3];
    nvtxMemRegionsRegisterBatch_t regions = {HEADER(regions), NVTX_MEM_TYPE_VIRTUAL_ADDRESS, heap,
                                             SPANS(spans), handles};
    nvtxMemRegionsRegister(NULL, &regions); /* LEAK */
    nvtxMemVirtualRangeDesc_t larger[] = {{300, memory + 256}};
    nvtxMemRegionsResizeBatch_t resized = {HEADER(resized), NVTX_MEM_TYPE_VIRTUAL_ADDRESS,
                                           SPANS(larger)};
    nvtxMemRegionsResize(NULL, &resized);
    nvtxMemMarkInitializedBatch_t written = {HEADER(written), NVTX_MEM_TYPE_VIRTUAL_ADDRESS,
                                             SPANS(larger)};
    nvtxMemCudaMarkInitialized(NULL, NULL, 0, &written);
    nvtxMemRegionRef_t references[] = {{.handle = handles[1]}};
    nvtxMemRegionsUnregisterBatch_t freed = {HEADER(freed), NVTX_MEM_REGION_REF_TYPE_HANDLE,
                                             SPANS(references)};
    nvtxMemRegionsUnregister(NULL, &freed);
    nvtxMemPermissionsReset(NULL, NULL);
    nvtxMemHeapReset(NULL, other);
    nvtxMemHeapUnregister(NULL, other);
    mock_free(mock_malloc(16));
    return 0;
}
#else
int main(void) {
    return 77;
}
#endif
