/* .nv.info is a list of attributes, of which one for each function counts its registers. */
#include "recorder/images/registers.h"

#include <string.h>

enum {
    FORMAT_WITH_BODY = 4,
    ATTRIBUTE_REGISTER_COUNT = 0x2f,
};

struct attribute {
    uint8_t format, name;
    uint16_t value; /* The size of its body, if it has one. */
};

struct register_count {
    uint32_t symbol, registers;
};

unsigned cubin_registers(const struct cubin *cubin, const char *kernel) {
    const Elf_Data *info = cubin_named_data(cubin, ".nv.info", "");
    size_t symbol = cubin_find_function(cubin, kernel);
    if (!info || !info->d_buf || !symbol)
        return 0;
    const char *bytes = info->d_buf;
    struct attribute attribute;
    struct register_count count;
    for (size_t at = 0; at + sizeof attribute + sizeof count <= info->d_size;) {
        memcpy(&attribute, bytes + at, sizeof attribute);
        memcpy(&count, bytes + at + sizeof attribute, sizeof count);
        size_t body_size = attribute.format == FORMAT_WITH_BODY ? attribute.value : 0;
        if (attribute.name == ATTRIBUTE_REGISTER_COUNT && body_size >= sizeof count &&
            count.symbol == symbol)
            return count.registers;
        at += sizeof attribute + body_size;
    }
    return 0;
}
