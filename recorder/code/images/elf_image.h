/* What a cubin tells about itself where it lies, without the copy that cubin_open makes. */
#ifndef RACETAPE_IMAGES_ELF_IMAGE_H
#define RACETAPE_IMAGES_ELF_IMAGE_H

#include <stdbool.h>
#include <stddef.h>

struct cubin_origin {
    unsigned ptx_architecture; /* That of the PTX it was compiled from, or 0. */
    bool holds_ptx;
    bool is_separate; /* It is a unit for the device linker, or its PTX is that of such units. */
};

/* `image` may be a short string. */
bool is_elf_image(const void *image);

/* The size that its headers give, or 0 if that is over `limit` or it is no cubin. */
size_t elf_image_size(const void *image, size_t limit);

/* All zero for a damaged one. */
struct cubin_origin read_cubin_origin(const void *image, size_t size);

#endif
