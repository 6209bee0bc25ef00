/* A fatbin or cubin gives its PTX, or a reason why not. The driver is not told an image's size, so
 * one whose outermost header claims more than there is cannot be read by anyone. */
#include "recorder/code/images/forms.h"

#include "recorder/code/images/ptx_source.h"
#include "tests/fuzz/fuzzer.h"

static bool is_as_large_as_it_says(const char *image, size_t size) {
    struct fatbin fatbin;
    if (size < 16 || image[0] == '\xb1') /* A wrapper, which holds a pointer. */
        return false;
    if (!fatbin_open(image, &fatbin))
        return elf_image_size(image, size);
    return fatbin.is_damaged ||
           (fatbin.size <= size && (size_t)(fatbin.next - image) <= size - fatbin.size);
}

/* Most changes keep the size, since headers count the bytes. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    if (random_below(&seed, 8) == 0 || !size)
        return LLVMFuzzerMutate(data, size, room);
    size_t start = random_below(&seed, random_below(&seed, 4) ? size : size % 256);
    size_t length = 1 + random_below(&seed, size - start < 128 ? size - start : 128);
    LLVMFuzzerMutate(data + start, length, length);
    return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const unsigned architectures[] = {86, 90, 120};
    for (size_t i = 0; i < 3 && is_as_large_as_it_says((const char *)data, size); i++) {
        struct ptx_source source;
        const char *refusal = ptx_source_find(data, architectures[i], &source);
        REQUIRE(refusal ? !source.text && !source.cubin : source.text && *source.target);
        ptx_source_release(&source);
    }
    return 0;
}
