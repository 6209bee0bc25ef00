#include "recorder/code/images/forms.h"

#include <limits.h>
#include <lz4.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#define WRAPPER_MAGIC "\xb1\x43\x62\x46"
#define FATBIN_MAGIC "\x50\xed\x55\xba"

enum {
    MAGIC_BYTES = 4,
    WRAPPER_OF_LINKED_UNITS = 2,
    LARGEST_ENTRY = INT_MAX - 1,
    BEST_PACKING = 1 << 15, /* With zstd, 4 bytes can stand for 128 KiB. */
};

enum entry_flag {
    ENTRY_LZ4 = 1 << 13,
    ENTRY_ZSTD = 1 << 15,
    ENTRY_FOR_ONE_GPU = 1 << 20,
    ENTRY_FOR_FAMILY = 1 << 21,
};

struct wrapper {
    uint32_t magic, version;
    const char *fatbin;
    const void *const *units;
};

struct file_header {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t size;
};

/* Bytes in an entry's header, counted from its start. */
struct extent {
    uint32_t offset, size;
};

struct entry_header {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t padded_size;
    uint32_t packed_size;
    uint32_t options_offset; /* Of the extent of ptxas's options. */
    uint32_t code_version, architecture;
    struct extent source_name;
    uint64_t flags, reserved, unpacked_size;
};

/* strncmp, unlike memcmp, stops at the end of a shorter string. */
static bool has_magic(const char *image, const char *magic) {
    return image && strncmp(image, magic, MAGIC_BYTES) == 0;
}

bool fatbin_open(const void *image, struct fatbin *fatbin) {
    struct wrapper wrapper = {.fatbin = image};
    if (has_magic(image, WRAPPER_MAGIC))
        memcpy(&wrapper, image, sizeof wrapper);
    *fatbin = (struct fatbin){.is_linked = wrapper.version == WRAPPER_OF_LINKED_UNITS};
    fatbin->units = fatbin->is_linked ? wrapper.units : NULL;
    struct file_header header = {0};
    if (has_magic(wrapper.fatbin, FATBIN_MAGIC))
        memcpy(&header, wrapper.fatbin, sizeof header);
    fatbin->is_damaged = header.header_size < sizeof header;
    if (!fatbin->is_damaged) {
        fatbin->next = wrapper.fatbin + header.header_size;
        fatbin->size = header.size;
    }
    return wrapper.magic || header.magic;
}

static struct extent options_of(const char *start, const struct entry_header *header) {
    struct extent options = {0};
    if (header->kind == FATBIN_PTX && header->options_offset &&
        header->options_offset <= header->header_size - sizeof options)
        memcpy(&options, start + header->options_offset, sizeof options);
    return (uint64_t)options.offset + options.size <= header->header_size ? options
                                                                          : (struct extent){0};
}

static struct fatbin_entry describe_entry(const char *start, const struct entry_header *header) {
    static const char compile_only[] = "--compile-only";
    struct extent options = options_of(start, header);
    bool is_packed = header->flags & (ENTRY_LZ4 | ENTRY_ZSTD);
    return (struct fatbin_entry){
        .kind = header->kind,
        .target = {header->architecture, header->flags & ENTRY_FOR_ONE_GPU  ? REACH_ONE_GPU
                                         : header->flags & ENTRY_FOR_FAMILY ? REACH_FAMILY
                                                                            : REACH_LATER_GPUS},
        .names_source = header->source_name.size > 0,
        .is_relocatable =
            memmem(start + options.offset, options.size, compile_only, strlen(compile_only)),
        .packing = header->flags & ENTRY_ZSTD ? PACKED_ZSTD
                   : is_packed                ? PACKED_LZ4
                                              : PACKED_NONE,
        .stored = start + header->header_size,
        .stored_size = is_packed ? header->packed_size : header->padded_size,
        .size = is_packed ? header->unpacked_size : header->padded_size,
        .options = start + options.offset,
        .options_size = options.size,
    };
}

static bool entry_fits(const struct entry_header *header, uint64_t room) {
    return header->header_size >= sizeof *header && header->header_size <= room &&
           header->padded_size <= room - header->header_size &&
           header->packed_size <= header->padded_size;
}

bool fatbin_next(struct fatbin *fatbin, struct fatbin_entry *entry) {
    if (!fatbin->size)
        return false;
    struct entry_header header = {0};
    if (fatbin->size >= sizeof header)
        memcpy(&header, fatbin->next, sizeof header);
    fatbin->is_damaged = !entry_fits(&header, fatbin->size);
    if (fatbin->is_damaged)
        return false;
    *entry = describe_entry(fatbin->next, &header);
    fatbin->next += header.header_size + header.padded_size;
    fatbin->size -= header.header_size + header.padded_size;
    return true;
}

static bool unpack_into(char *bytes, const struct fatbin_entry *entry) {
    if (entry->packing == PACKED_ZSTD)
        return ZSTD_decompress(bytes, entry->size, entry->stored, entry->stored_size) ==
               entry->size;
    if (entry->packing == PACKED_LZ4)
        return LZ4_decompress_safe(entry->stored, bytes, (int)entry->stored_size,
                                   (int)entry->size) == (int)entry->size;
    memcpy(bytes, entry->stored, entry->size);
    return true;
}

char *fatbin_unpack(const struct fatbin_entry *entry) {
    if (entry->size > LARGEST_ENTRY || entry->stored_size > LARGEST_ENTRY ||
        entry->size > entry->stored_size * BEST_PACKING)
        return NULL;
    char *bytes = malloc(entry->size + 1);
    if (!bytes || !unpack_into(bytes, entry)) {
        free(bytes);
        return NULL;
    }
    bytes[entry->size] = '\0';
    return bytes;
}
