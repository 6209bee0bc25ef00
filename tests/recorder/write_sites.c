/* write_sites CUBIN TRACE: writes the site tables of all kernels in a cubin, as the recorder would.
 * Each function lies at its symbol's number times 2^20. */
#include "recorder/inject/output.h"
#include "recorder/inject/site_tables.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

static bool find_pc(void *cubin, const char *function, uint64_t *pc) {
    *pc = (uint64_t)cubin_find_function(cubin, function) << 20;
    return true;
}

int main(int argc, char **argv) {
    int file = argc == 3 ? open(argv[1], O_RDONLY) : -1;
    size_t size = (size_t)lseek(file, 0, SEEK_END);
    void *image = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    struct cubin *cubin = image == MAP_FAILED ? NULL : cubin_open(image, size);
    if (!cubin || !output_open(argv[2]))
        return 1;
    struct loaded_code code = {cubin, lines_open(cubin), find_pc, cubin};
    for (size_t i = 1; i < cubin->symbol_count; i++) {
        struct symbol symbol = cubin_symbol(cubin, i);
        if (symbol.type == STT_FUNC && symbol.section != SHN_UNDEF && symbol.name[0] != '$')
            write_kernel(&code, i, symbol.name);
    }
    output_close();
    lines_close(code.lines);
    cubin_close(cubin);
    return 0;
}
