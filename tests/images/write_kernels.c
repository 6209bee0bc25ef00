/* write_kernels TRACE [NAME ENGINE REASON]...: writes a process that launches each kernel once. */
#include "racetape/writer.h"

#include <stdlib.h>

int main(int argc, char **argv) {
    struct rt_writer *writer = NULL;
    if (argc < 2 || rt_writer_open(argv[1], "process", 1, &writer) != RT_OK)
        return 1;
    uint64_t id = 1;
    for (char **words = argv + 2; words + 3 <= argv + argc; words += 3, id++) {
        struct rt_kernel kernel = {id, words[0], strtoull(words[1], NULL, 10),
                                   .engine_reason = words[2]};
        struct rt_launch launch = {.id = id, .kernel = id, .grid = {1, 1, 1}, .block = {1, 1, 1}};
        rt_write_record(writer, &(struct rt_record){RT_RECORD_KERNEL, .kernel = kernel});
        rt_write_record(writer, &(struct rt_record){RT_RECORD_LAUNCH, .launch = launch});
    }
    return rt_writer_close(writer) != RT_OK;
}
