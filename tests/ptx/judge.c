/* judge PTX CUBIN: prints for each kernel whether its PTX is plain and its machine code too, its
 * guessed events, and the length of its code. */
#include "recorder/code/cubin/analyses.h"
#include "recorder/code/images/ptx_source.h"
#include "recorder/code/ptx/extraction.h"
#include "recorder/code/rewrite/plain_kernels.h"
#include "tests/support/files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void print_kernel(struct extraction extraction, const struct cubin *cubin,
                         const struct ptx_lines *lines) {
    if (!extract_kernel(&extraction)) {
        printf("%s refused: %s\n", extraction.kernel, extraction.escape.reason);
        return;
    }
    struct plain_kernel kernel = judge_kernel(extraction.text);
    printf("%s %s %.0f %zu\n", extraction.kernel,
           !kernel.is_plain                                                   ? "other"
           : is_plain_code(cubin, lines, extraction.kernel, &kernel.accesses) ? "plain"
                                                                              : "changed",
           kernel.events, extraction.code_bytes);
    RELEASE(kernel.accesses.stores);
    free(extraction.text);
}

int main(int argc, char **argv) {
    size_t size = 0;
    char *image = argc == 3 ? read_file(argv[2], &size) : NULL;
    struct cubin *cubin = image ? cubin_open(image, size) : NULL;
    free(image);
    if (!cubin)
        return 2;
    char *text = read_file(argv[1], NULL);
    struct ptx_unit unit = {text};
    struct ptx_lines lines;
    ptx_lines_open(&lines, cubin);
    size_t length = 0;
    for (const char *at = text; (at = next_kernel(at, &length));) {
        char *name = strndup(at, length);
        print_kernel((struct extraction){&unit, 1, name}, cubin, &lines);
        free(name);
    }
    ptx_lines_close(&lines);
    ptx_unit_release(&unit);
    cubin_close(cubin);
    free(text);
    return 0;
}
