#include "analyzer/base/source_paths.h"

#include "analyzer/base/exit_status.h"
#include "analyzer/base/memory.h"

#include <ctype.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

char *clean_path(const char *path) {
    char *clean = not_null(calloc(strlen(path) + 2, 1));
    char *first = stpcpy(clean, *path == '/' ? "/" : "");
    char *end = first;
    size_t depth = 0;
    for (size_t length; *(path += strspn(path, "/")); path += length) {
        length = strcspn(path, "/");
        bool is_dots = length <= 2 && strspn(path, ".") == length;
        if (is_dots && length == 2 && depth) {
            for (end--; end > first && end[-1] != '/';)
                end--;
            depth--;
        } else if (!is_dots || length == 2) {
            end = stpcpy(mempcpy(end, path, length), "/");
            depth += !is_dots;
        }
    }
    end[end > first ? -1 : 0] = '\0';
    return clean;
}

char *absolute_path(const char *path) {
    char *directory = *path == '/' ? NULL : get_current_dir_name();
    if (*path != '/' && !directory && errno == ENOMEM)
        end_without_memory();
    char *absolute = format_text("%s/%s", directory ? directory : "", path);
    free(directory);
    return absolute;
}

char *path_within(const char *path, const char *root) {
    char *clean = clean_path(path);
    char *base = clean_path(root);
    size_t length = strcmp(base, "/") == 0 ? 0 : strlen(base);
    if (strncmp(clean, base, length) == 0 && clean[length] == '/')
        memmove(clean, clean + length + 1, strlen(clean + length));
    free(base);
    return clean;
}

char *path_as_uri(const char *path) {
    char *uri = not_null(calloc(sizeof "file://" + strlen(path) * strlen("%NN"), 1));
    char *out = stpcpy(uri, *path == '/' ? "file://" : "");
    for (const unsigned char *at = (const unsigned char *)path; *at; at++)
        if (isalnum(*at) || strchr("/-._~", *at))
            *out++ = (char)*at;
        else
            out += sprintf(out, "%%%02X", *at);
    return uri;
}

/* Inductor and CuPy name a file after a hash of its content. PyTorch's load_inline gives each
 * extension a directory. */
const char *lasting_path(const char *path) {
    const size_t least_hash_digits = 32;
    const char *name = basename(path);
    if (strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789") >= least_hash_digits)
        return name;
    const char *directory =
        strcmp(name, "cuda.cu") == 0 && name > path && strstr(path, "torch_extensions/")
            ? memrchr(path, '/', (size_t)(name - 1 - path))
            : NULL;
    return directory ? directory + 1 : path;
}
