/* Stands in for libFuzzer, and runs the files that are named, by absolute paths. */
#include "tests/fuzz/fuzzer.h"

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        size_t size = 0;
        uint8_t *data = read_file(argv[i], &size);
        LLVMFuzzerTestOneInput(data, size);
        free(data);
    }
    return 0;
}
