#include "tests/fuzz/fuzzer.h"

#include "support/paths.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char *scratch;

char *copy_of(const void *data, size_t size) {
    char *copy = calloc(size + 1, 1);
    REQUIRE(copy);
    return memcpy(copy, data, size);
}

static void remove_scratch(void) {
    remove_tree(scratch);
}

void enter_scratch_directory(void) {
    static char name[] = "fuzzer-XXXXXX";
    if (scratch)
        return;
    REQUIRE(mkdtemp(name) && (scratch = realpath(name, NULL)) && chdir(scratch) == 0);
    atexit(remove_scratch);
}

void write_file(const char *path, const void *data, size_t size) {
    FILE *file = fopen(path, "wb");
    REQUIRE(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
}

uint8_t *read_file(const char *path, size_t *size) {
    struct stat info;
    FILE *file = fopen(path, "rb");
    REQUIRE(file && fstat(fileno(file), &info) == 0);
    *size = (size_t)info.st_size;
    uint8_t *data = malloc(*size + !*size);
    REQUIRE(data && fread(data, 1, *size, file) == *size && fclose(file) == 0);
    return data;
}

size_t random_below(unsigned *seed, size_t end) {
    return end ? (size_t)rand_r(seed) % end : 0;
}
