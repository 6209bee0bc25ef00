#include "recorder/code/cubin/attributes.h"

#include <string.h>

enum {
    FORMAT_WITH_BODY = 4,
};

struct attribute_header {
    uint8_t format, kind;
    uint16_t value; /* The size of its body, if it has one. */
};

struct register_count {
    uint32_t symbol, registers;
};

bool next_attribute(const Elf_Data *info, enum attribute_kind kind, size_t *at,
                    struct attribute *attribute) {
    struct attribute_header header;
    while (info && info->d_buf && *at + sizeof header <= info->d_size) {
        const char *start = (const char *)info->d_buf + *at;
        memcpy(&header, start, sizeof header);
        *attribute = (struct attribute){start + sizeof header,
                                        header.format == FORMAT_WITH_BODY ? header.value : 0};
        *at += sizeof header + attribute->size;
        if (header.kind == kind && *at <= info->d_size)
            return true;
    }
    return false;
}

unsigned cubin_registers(const struct cubin *cubin, const char *kernel) {
    const Elf_Data *info = cubin_named_data(cubin, ".nv.info", "");
    size_t symbol = cubin_find_function(cubin, kernel);
    struct attribute attribute;
    for (size_t at = 0;
         symbol && next_attribute(info, ATTRIBUTE_REGISTER_COUNT, &at, &attribute);) {
        struct register_count count = {0};
        if (attribute.size >= sizeof count)
            memcpy(&count, attribute.body, sizeof count);
        if (count.symbol == symbol)
            return count.registers;
    }
    return 0;
}
