#include "recorder/config/selection/patterns.h"

#include "support/text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

bool fits_wildcards(const char *pattern, const char *name) {
    return strcmp(pattern, name) == 0 || fnmatch(pattern, name, 0) == 0;
}

char *trim_blanks(char *text) {
    while (isspace((unsigned char)*text))
        text++;
    for (char *end = strchr(text, '\0'); end > text && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    return text;
}

char *next_pattern_line(char **rest) {
    for (char *line; (line = strsep(rest, "\n"));) {
        line = trim_blanks(line + byte_order_mark_length(line));
        if (*line)
            return line;
    }
    return NULL;
}
