#include "recorder/profile/command/cells.h"

#include "support/message.h"

#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

struct cell count_cell(double count) {
    struct cell cell;
    snprintf(cell.text, sizeof cell.text, count < 1e9 ? "%.0f" : "%.3g", count);
    return cell;
}

static int decimals_for(double value) {
    return value < 9.995 ? 2 : value < 99.95 ? 1 : 0;
}

/* Each unit is a thousand of the one before. */
static struct cell scaled_cell(double value, const char *const *units, size_t count) {
    size_t unit = 0;
    for (; value >= 999.5 && unit + 1 < count; unit++)
        value /= 1000;
    struct cell cell;
    if (value < 1e7)
        snprintf(cell.text, sizeof cell.text, "%.*f%s", decimals_for(value), value, units[unit]);
    else
        snprintf(cell.text, sizeof cell.text, "%.1e%s", value, units[unit]);
    return cell;
}

struct cell time_cell(double seconds) {
    static const char *const units[] = {" us", " ms", " s"};
    return scaled_cell(seconds * 1e6, units, COUNT_OF(units));
}

struct cell bytes_cell(double bytes) {
    static const char *const units[] = {" kB", " MB", " GB", " TB"};
    return scaled_cell(bytes / 1000, units, COUNT_OF(units));
}

struct cell share_cell(double part, double whole) {
    struct cell cell = {"-"};
    if (whole > 0)
        snprintf(cell.text, sizeof cell.text, "%.1f%%", 100 * part / whole);
    return cell;
}

struct cell ratio_cell(double part, double whole) {
    return whole > 0 ? scaled_cell(part / whole, (const char *[]){"x"}, 1) : (struct cell){"-"};
}

void put_text(FILE *out, const char *text, size_t most) {
    for (size_t left = strlen(text); left && most; most--) {
        wchar_t character = 0;
        size_t size = mbrtowc(&character, text, left, &(mbstate_t){0});
        if (size <= left && iswprint((wint_t)character)) {
            fwrite(text, 1, size, out);
        } else {
            fprintf(out, "\\x%02x", (unsigned char)*text);
            size = 1;
        }
        text += size;
        left -= size;
    }
    if (*text)
        fputs("...", out);
}

void put_kernel_name(FILE *out, const char *name, size_t most) {
    char *demangled = cplus_demangle_v3(name, DMGL_ANSI);
    put_text(out, demangled ? demangled : name, most);
    free(demangled);
}
