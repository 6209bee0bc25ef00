/* Stands in for libFuzzer, and runs the files that are named, by absolute paths. */
#include "tests/fuzz/fuzzer.h"
#include "tests/support/files.h"

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        size_t size = 0;
        char *bytes = read_file(argv[i], &size);
        uint8_t *data = realloc(bytes, size + !size); /* ASan must see a read of the NUL. */
        REQUIRE(data);
        LLVMFuzzerTestOneInput(data, size);
        free(data);
    }
    return 0;
}
