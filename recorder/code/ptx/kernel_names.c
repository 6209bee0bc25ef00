#include "recorder/code/ptx/kernel_names.h"

#include <stdlib.h>
#include <string.h>

const char *next_kernel(const char *source, size_t *length) {
    static const char keyword[] = ".entry";
    const char *name = strstr(source, keyword);
    if (!name)
        return NULL;
    name += strlen(keyword);
    name += strspn(name, " \t\r\n");
    *length = strcspn(name, "( \t\r\n");
    return name;
}

bool defines_kernel(const char *source, const char *kernel) {
    size_t length = 0;
    for (const char *name = source; (name = next_kernel(name, &length));)
        if (length == strlen(kernel) && strncmp(name, kernel, length) == 0)
            return true;
    return false;
}

bool defines_wanted_kernel(const char *source, bool (*is_wanted)(const char *kernel)) {
    bool defines = false;
    size_t length = 0;
    for (const char *at = source; !defines && (at = next_kernel(at, &length));) {
        char *name = strndup(at, length);
        defines = !name || is_wanted(name);
        free(name);
    }
    return defines;
}
