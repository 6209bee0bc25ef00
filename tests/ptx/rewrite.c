/* rewrite [-k WANTED] [-b BLOCK_STEP] [-s SPACE] [-w] [-f] [-d] PTX [CUBIN]: prints the rewritten
 * module, and its steps on standard error, or with -f its sites and kernels, or with -d the
 * dependence of each kernel. WANTED is a pattern for kernels, and the others are the rewrite
 * options. Probes are those of the recorder's variables. With -e KERNEL, it rewrites what it
 * extracts from PTX and each -u UNIT. With -l FILE, it may leave the runtime to a library there. */
#include "recorder/code/rewrite/rewrite.h"

#include "recorder/code/cubin/cubin.h"
#include "recorder/code/ptx/extraction.h"
#include "recorder/code/rewrite/probe_tasks.h"
#include "tests/support/dependences.h"
#include "tests/support/files.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    SHARED_START = 1024, /* On Hopper. */
};

static const char *wanted, *library_path;
static bool prints_facts, prints_dependences;
static struct ptx_unit units[8];
static struct extraction extraction = {units, 1};

static unsigned registers_of(void *cubin, const char *kernel) {
    return cubin ? cubin_registers(cubin, kernel) : 0;
}

static unsigned start_of_arguments(void *cubin, const char *kernel) {
    return cubin ? cubin_arguments(cubin, kernel).start : 0;
}

static void print_step(const struct function_plan *function, const struct rt_step *step) {
    struct rt_record record = {RT_RECORD_STEP, .step = *step};
    struct rt_field field;
    fputs(function->name, stderr);
    FOR_EACH (site, function->sites)
        if (site->site.key == step->site && site->place)
            fprintf(stderr, " line=%" PRIu64, site->place->line);
    for (size_t i = 0; rt_record_field(&record, i, &field); i++)
        if (field.number)
            fprintf(stderr, " %s=%" PRId64, field.name, (int64_t)field.number);
    fputc('\n', stderr);
}

static void print_site(const struct planned_site *planned) {
    const struct planned_place *place = planned->place;
    while (place && place->caller)
        place = place->caller;
    fprintf(stderr,
            "frame id=1 caller=0 line=%" PRIu64 "\nsite key=0x1 operation=%" PRIu64
            " scope=%" PRIu64 " frame=1 flags=%" PRIu64 " value=%" PRIu64 "\n",
            place ? place->line : 0, planned->site.operation, planned->site.scope,
            planned->site.flags, planned->site.value);
}

/* With the fields that tests/cubin/facts.awk reads. */
static void print_facts(const struct function_plan *function) {
    FOR_EACH (site, function->sites)
        print_site(site);
    FOR_EACH (read, function->constant_reads) {
        print_site(&read->site);
        fprintf(stderr, "constant_read site=1 address=0x%02" PRIx64 " size=%" PRIu64 " flags=%d\n",
                read->offset, read->size, !read->size);
    }
    fprintf(stderr, "kernel name=%s flags=%" PRIu32 "\n", function->name, function->kernel_flags);
}

static void print_kernel(const struct function_plan *function) {
    if (!function->is_kernel)
        return;
    fprintf(stderr, "%s: ", function->name);
    print_dependence(stderr, &function->dependence);
}

static void print_shared_variables(const struct shared_layout *layout) {
    FOR_EACH (variable, layout->variables)
        fprintf(stderr, "variable name=\"%s\" address=%#" PRIx64 " size=%" PRIu64 "\n",
                variable->name, SHARED_START + variable->offset, variable->size);
}

static bool is_wanted(const char *kernel) {
    return fnmatch(wanted, kernel, 0) == 0;
}

static struct rewrite_options read_options(int argc, char **argv) {
    struct rewrite_options options = {0};
    for (int option = 0; (option = getopt(argc, argv, "k:b:s:e:u:l:wfd")) != -1;) {
        wanted = option == 'k' ? optarg : wanted;
        if (option == 'b')
            options.block_step = (uint32_t)strtoul(optarg, NULL, 10);
        if (option == 's')
            options.only_space = *optarg == 's' ? RT_SPACE_SHARED : RT_SPACE_GLOBAL;
        if (option == 'e')
            extraction.kernel = optarg;
        if (option == 'u')
            units[extraction.unit_count++].text = read_file(optarg, NULL);
        library_path = option == 'l' ? optarg : library_path;
        prints_facts |= option == 'f';
        prints_dependences |= option == 'd';
        options.shows_waits |= option == 'w';
    }
    options.is_wanted = wanted ? is_wanted : NULL;
    options.binds_variables = extraction.kernel;
    options.may_link = library_path;
    return options;
}

/* NULL after a refusal. */
static char *read_source(const char *path) {
    char *source = read_file(path, NULL);
    if (!extraction.kernel)
        return source;
    units[0].text = source;
    if (!extract_kernel(&extraction))
        fprintf(stderr, "refused: %s\n", extraction.escape.reason);
    for (size_t i = 0; i < extraction.unit_count; i++) {
        ptx_unit_release(&units[i]);
        free((char *)units[i].text);
    }
    return extraction.text;
}

int main(int argc, char **argv) {
    struct rewrite_options options = read_options(argc, argv);
    if (!probes_start())
        return 2;
    argc -= optind - 1;
    argv += optind - 1;
    char *source = read_source(argv[1]);
    if (!source)
        return 1;
    size_t size = 0;
    char *image = argc > 2 ? read_file(argv[2], &size) : NULL;
    struct cubin *cubin = image ? cubin_open(image, size) : NULL;
    struct rewriting rewriting = {source, "racetape_module",  registers_of,
                                  cubin,  .options = options, start_of_arguments};
    bool is_rewritten = rewrite_module(&rewriting);
    setvbuf(stderr, NULL, _IOFBF, BUFSIZ);
    if (is_rewritten) {
        fputs(rewriting.text, stdout);
        if (rewriting.library)
            write_file(library_path, rewriting.library, strlen(rewriting.library));
        print_shared_variables(&rewriting.plan.shared);
        FOR_EACH (function, rewriting.plan.functions) {
            if (prints_facts)
                print_facts(function);
            else if (prints_dependences)
                print_kernel(function);
            else
                FOR_EACH (step, function->steps)
                    print_step(function, step);
        }
    } else {
        fprintf(stderr, "refused: %s\n", rewriting.escape.reason);
    }
    arena_release(&rewriting.plan.arena);
    free(rewriting.text);
    free(source);
    cubin_close(cubin);
    free(image);
    return !is_rewritten;
}
