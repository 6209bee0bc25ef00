/* PTX for another target may be another program, since sources test __CUDA_ARCH__. So this first
 * chooses the code as the driver does, and then accepts only the PTX which that was made from. */
#include "recorder/code/images/ptx_source.h"

#include "recorder/code/cubin/cubin.h"
#include "recorder/code/images/forms.h"
#include "recorder/code/images/whole_files.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char no_ptx[] = "its module has no PTX for this GPU";
static const char separate[] = "its module is made of separately compiled units (-rdc)";
static const char incomplete[] = "the PTX in its cubin is incomplete";
static const char unreadable[] = "its module is damaged, too large or of an unknown format";

/* Takes the suffix from the text, which may use what only that target has. */
static const char *set_target(struct ptx_source *source, unsigned code_architecture,
                              unsigned architecture) {
    struct gpu_target target = source->text ? ptx_target(source->text) : (struct gpu_target){0};
    if (!target.architecture)
        return unreadable;
    if (!ptx_runs_on(target, architecture))
        return no_ptx;
    snprintf(source->target, sizeof source->target, "sm_%u%s", code_architecture,
             target_suffix(target.reach));
    return NULL;
}

static const char *why_no_ptx_in(struct cubin_origin origin) {
    return origin.is_separate ? separate : origin.holds_ptx ? NULL : no_ptx;
}

static const char *take_debug_ptx(struct ptx_source *source, unsigned architecture) {
    struct cubin *cubin = cubin_open(source->cubin, source->cubin_size);
    if (!cubin)
        return unreadable;
    struct gpu_target code = {cubin->architecture};
    cubin_close(cubin);
    if (!machine_code_runs_on(code, architecture))
        return no_ptx;
    source->text = recover_ptx(source->cubin, source->cubin_size);
    return source->text ? set_target(source, code.architecture, architecture) : incomplete;
}

static const char *find_in_cubin(const void *image, size_t limit, unsigned architecture,
                                 struct ptx_source *source) {
    size_t size = elf_image_size(image, limit);
    struct cubin_origin origin = read_cubin_origin(image, size);
    const char *refusal = size ? why_no_ptx_in(origin) : unreadable;
    if (refusal)
        return refusal;
    source->options = origin.options;
    source->cubin = malloc(size);
    source->cubin_size = size;
    if (source->cubin)
        memcpy(source->cubin, image, size);
    return take_debug_ptx(source, architecture);
}

/* The driver's choice among the entries of one kind. */
static struct fatbin_entry closest_entry(struct fatbin fatbin, enum fatbin_kind kind,
                                         unsigned architecture) {
    bool (*runs_on)(struct gpu_target, unsigned) =
        kind == FATBIN_PTX ? ptx_runs_on : machine_code_runs_on;
    struct fatbin_entry best = {0};
    for (struct fatbin_entry entry; fatbin_next(&fatbin, &entry);)
        if (entry.kind == kind && runs_on(entry.target, architecture) &&
            is_closer_target(entry.target, best.target))
            best = entry;
    return best;
}

/* PTX with the suffix of `code`, and an architecture from `oldest` to `newest`. */
static struct fatbin_entry ptx_behind(struct fatbin fatbin, struct gpu_target code, unsigned oldest,
                                      unsigned newest) {
    for (struct fatbin_entry entry; fatbin_next(&fatbin, &entry);)
        if (entry.kind == FATBIN_PTX && entry.target.reach == code.reach &&
            entry.target.architecture >= oldest && entry.target.architecture <= newest &&
            ptx_runs_on(entry.target, code.architecture))
            return entry;
    return (struct fatbin_entry){0};
}

static const char *take_entry(const struct fatbin_entry *ptx, unsigned code_architecture,
                              unsigned architecture, struct ptx_source *source) {
    if (!ptx->stored || (ptx->is_relocatable && !source->is_unit))
        return ptx->stored ? separate : no_ptx;
    source->text = fatbin_unpack(ptx);
    read_ptxas_options(&source->options, ptx->options, ptx->options_size);
    return set_target(source, code_architecture, architecture);
}

static const char *find_behind_cubin(struct fatbin fatbin, const struct fatbin_entry *code,
                                     unsigned architecture, struct ptx_source *source) {
    /* Libraries hold hundreds of megabytes without PTX, which are not worth unpacking. */
    if (!ptx_behind(fatbin, code->target, 0, code->target.architecture).stored) {
        if (code->packing == PACKED_NONE)
            return find_in_cubin(code->stored, code->size, architecture, source);
        if (!code->names_source)
            return no_ptx;
    }
    source->cubin = fatbin_unpack(code);
    source->cubin_size = source->cubin ? elf_image_size(source->cubin, code->size) : 0;
    if (!source->cubin_size)
        return unreadable;
    struct cubin_origin origin = read_cubin_origin(source->cubin, source->cubin_size);
    source->options = origin.options;
    struct fatbin_entry ptx =
        ptx_behind(fatbin, code->target, origin.ptx_architecture, origin.ptx_architecture);
    if (ptx.stored && (!origin.is_separate || source->is_unit))
        return take_entry(&ptx, code->target.architecture, architecture, source);
    const char *refusal = why_no_ptx_in(origin);
    return refusal ? refusal : take_debug_ptx(source, architecture);
}

static bool driver_ignores_cubins(void) {
    const char *forced = getenv("CUDA_FORCE_PTX_JIT");
    return forced && strcmp(forced, "1") == 0;
}

static bool is_whole(struct fatbin fatbin) {
    for (struct fatbin_entry entry; fatbin_next(&fatbin, &entry);)
        continue;
    return !fatbin.is_damaged;
}

static const char *find_in_fatbin(struct fatbin fatbin, unsigned architecture,
                                  struct ptx_source *source) {
    if (!is_whole(fatbin))
        return unreadable;
    struct fatbin_entry code = closest_entry(fatbin, FATBIN_CUBIN, architecture);
    struct fatbin_entry ptx = closest_entry(fatbin, FATBIN_PTX, architecture);
    const char *refusal = code.stored && !driver_ignores_cubins()
                              ? find_behind_cubin(fatbin, &code, architecture, source)
                              : take_entry(&ptx, architecture, architecture, source);
    return refusal == no_ptx && fatbin.is_linked ? separate : refusal;
}

static const char *find_in_image(const void *image, unsigned architecture,
                                 struct ptx_source *source) {
    struct fatbin fatbin;
    if (fatbin_open(image, &fatbin))
        return find_in_fatbin(fatbin, architecture, source);
    if (is_elf_image(image))
        return find_in_cubin(image, INT_MAX, architecture, source);
    source->text = ptx_target(image).architecture ? strdup(image) : NULL;
    return set_target(source, architecture, architecture);
}

const char *ptx_source_find(const void *image, unsigned architecture, struct ptx_source *source) {
    *source = (struct ptx_source){0};
    const char *refusal = image ? find_in_image(image, architecture, source) : unreadable;
    if (refusal)
        ptx_source_release(source);
    return refusal;
}

void ptx_source_release(struct ptx_source *source) {
    free(source->text);
    free(source->cubin);
    *source = (struct ptx_source){0};
}

static bool add_unit(struct module_source *module, struct ptx_source *unit) {
    if (!TRY_PUSH(module->units, *unit))
        return false;
    module->units.items[module->units.count - 1].cubin = NULL;
    unit->text = NULL;
    return true;
}

bool module_source_take(struct module_source *module, struct ptx_source *source) {
    *module = (struct module_source){0};
    if (!add_unit(module, source))
        return false;
    module->cubin = source->cubin;
    module->cubin_size = source->cubin_size;
    source->cubin = NULL;
    return true;
}

bool module_source_find_linked(const void *image, unsigned architecture,
                               struct module_source *module) {
    *module = (struct module_source){0};
    struct fatbin fatbin;
    if (!image || !fatbin_open(image, &fatbin) || !fatbin.units || !is_whole(fatbin) ||
        driver_ignores_cubins())
        return false;
    struct fatbin_entry code = closest_entry(fatbin, FATBIN_CUBIN, architecture);
    module->cubin = code.stored ? fatbin_unpack(&code) : NULL;
    module->cubin_size = module->cubin ? elf_image_size(module->cubin, code.size) : 0;
    for (const void *const *at = fatbin.units; module->cubin_size && *at; at++) {
        struct ptx_source unit = {.is_unit = true};
        if (!find_in_image(*at, code.target.architecture, &unit))
            add_unit(module, &unit);
        ptx_source_release(&unit);
    }
    if (!module->units.count)
        module_source_release(module);
    return module->units.count;
}

void module_source_release(struct module_source *module) {
    FOR_EACH (unit, module->units)
        ptx_source_release(unit);
    RELEASE(module->units);
    free(module->cubin);
    *module = (struct module_source){0};
}

/* Nothing tells whether a fatbin's headers keep within its file. */
static bool is_whole_image(const char *image, size_t size) {
    return is_elf_image(image) ? elf_image_size(image, size) != 0
                               : strlen(image) == size && ptx_target(image).architecture;
}

char *read_image(const char *path) {
    size_t size = 0;
    char *image = read_file_at(path, &size);
    if (image && is_whole_image(image, size))
        return image;
    free(image);
    return NULL;
}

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
