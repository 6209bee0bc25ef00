#include "support/option_table.h"

#include "support/message.h"
#include "support/places.h"

#include <assert.h>
#include <float.h>

/* A row's kind and field. It does not compile if the field has another type. */
#define IN(kind, type, field)                                                                      \
    kind, _Generic(((struct options *)0)->field, type : offsetof(struct options, field))
#define FLAG(field) IN(VALUE_FLAG, bool, field)
#define TEXT(field) IN(VALUE_TEXT, const char *, field)
#define SINGLE_TEXT(field) IN(VALUE_SINGLE_TEXT, const char *, field)
#define COUNT(field) IN(VALUE_COUNT, uint64_t, field)
#define LAUNCHES(field) COUNT(field), .expected = "a whole number from 0"
#define SIZE(field) IN(VALUE_SIZE, uint64_t, field)
#define SECONDS(field) IN(VALUE_SECONDS, double, field)
#define CHOICE(field, ...)                                                                         \
    IN(VALUE_CHOICE, const char *, field), .choices = (const char *const[]) {                      \
        __VA_ARGS__, NULL                                                                          \
    }

enum {
    ANALYZING = COMMAND_CHECK | COMMAND_ANALYZE,
    REPORTING = COMMAND_CHECK | COMMAND_REPORT,
    RECORDING = COMMAND_RECORD | COMMAND_CHECK | COMMAND_CONFIRM,
};

const struct option_row option_rows[] = {
    {"output", 'o', "PATH", COMMAND_CHECK, "keep run.tape and run.db in this directory",
     TEXT(output)},
    {"output", 'o', "TRACE", COMMAND_RECORD, "the directory to create, such as run.tape",
     TEXT(output)},
    {"output", 'o', "PROFILE", COMMAND_PROFILE, "the file to create, such as run.prof",
     TEXT(output)},
    {"output", 'o', "PATH", COMMAND_ANALYZE, "the database to create, such as run.db",
     TEXT(output)},
    {"output", 'o', "PATH", COMMAND_MERGE, "the database to create, such as all.db", TEXT(output)},
    {"output", 'o', "PATH", COMMAND_SUPPRESS, "add them to this file (default: print them)",
     TEXT(output)},

    {"jobs", 'j', "N", ANALYZING, "threads for the analysis (default: all usable processors)",
     IN(VALUE_THREADS, uint64_t, jobs), .expected = "a whole number from 1"},
    {"memory", 0, "SIZE", ANALYZING | COMMAND_MERGE,
     "spill to disk beyond this (default: the cgroup's limit)", SIZE(memory_bytes), .least = 0x1p20,
     .expected = "a size from 1M, such as 500M or 2G"},
    {"follow", 0, NULL, COMMAND_ANALYZE, "keep up with a trace that is being recorded",
     FLAG(follow)},
    {"patience", 0, "TIME", COMMAND_ANALYZE,
     "stop following once it has not grown for so long (10m)", SECONDS(patience_seconds),
     .initial = "10m", .expected = "a time such as 30s, 10m or 2h"},
    {"shard", 0, "I/N|auto|none", COMMAND_ANALYZE,
     "do one of N parts of the work, for 'racetape merge'", TEXT(shard)},

    {"format", 0, "FORMAT", REPORTING | COMMAND_DIFF | COMMAND_QUERY, "",
     IN(VALUE_FORMAT, unsigned, format)},
    {"reason", 0, "TEXT", COMMAND_SUPPRESS, "why they need no fix", SINGLE_TEXT(reason)},
    {"by", 0, "KEY", COMMAND_SUPPRESS, "fingerprint (default), kernel, line, library or class",
     CHOICE(by, "fingerprint", "kernel", "line", "library", "class"), .initial = "fingerprint"},
    {"source-root", 0, "DIR", REPORTING | COMMAND_SUPPRESS,
     "write paths relative to this (default: here)", TEXT(source_root), .initial = "."},
    {"suppressions", 0, "FILE", REPORTING | COMMAND_DIFF, "set aside the hazards that it names",
     SINGLE_TEXT(suppressions)},
    {"baseline", 0, "DATABASE", REPORTING, "fail only on hazards that it lacks",
     SINGLE_TEXT(baseline)},
    {"test", 0, "NAME", COMMAND_REPORT, "only the hazards and unchecked kernels of this test",
     SINGLE_TEXT(test)},
    {"each-test", 0, NULL, COMMAND_REPORT, "a text report for each test that fails",
     FLAG(each_test)},
    {"fail-on", 0, "SEVERITY", REPORTING | COMMAND_DIFF, "error, warning (default), info or never",
     CHOICE(fail_on, "error", "warning", "info", "never"), .initial = "warning"},
    {"include-libraries", 0, NULL, REPORTING | COMMAND_DIFF,
     "show and fail on what lies inside libraries too", FLAG(include_libraries)},
    {"show-infos", 0, NULL, REPORTING, "list the infos, which are otherwise only counted",
     FLAG(show_infos)},
    {"allow-unchecked", 0, NULL, REPORTING | COMMAND_DIFF,
     "exit with 0 even if some kernels could not be checked", FLAG(allow_unchecked)},
    {"error-exitcode", 0, "N", REPORTING, "exit with N, not 1, for hazards", COUNT(hazard_status),
     .initial = "1", .most = 255, .expected = "a number from 0 to 255"},
    {"delay", 0, "TIME", COMMAND_CONFIRM, "how long a side waits at first (default: 0.2s)",
     SECONDS(delay_seconds), .initial = "0.2s", .most = 3600,
     .expected = "a time up to an hour, such as 0.5s or 1m"},

    {"engine", 0, "ENGINE", RECORDING,
     "auto: rewrite PTX where there is some, else patch machine code (default)\n"
     "inline: the same, and name the kernels that were not rewritten\n"
     "binary: always patch machine code",
     CHOICE(engine, "auto", "inline", "binary"), .initial = "auto",
     .expected = "auto, inline or binary", .brief = "auto, inline or binary"},
    {"repeats", 0, "MODE", COMMAND_RECORD | COMMAND_CHECK,
     "native: do not record a launch whose accesses are known (default)\n"
     "record: record every launch",
     CHOICE(repeats, "native", "record"), .initial = "native", .expected = "native or record",
     .brief = "record: also record launches whose accesses are known"},
    {"pool", 0, "SIZE", RECORDING, "pinned memory between GPU and disk, from 64K (default 16M)",
     SIZE(pool_bytes), .initial = "16M", .least = 0x1p16, .most = 0x1p36, .is_power_of_two = true,
     .expected = "a whole size from 64K to 64G", .brief = "pinned memory between GPU and disk"},
    {"timeout", 0, "TIME", RECORDING,
     "end the program after 30s, 1.5m or 2h, and save what its kernels did",
     SECONDS(timeout_seconds), .least = DBL_TRUE_MIN,
     .expected = "a time above 0, such as 30s, 1.5m or 2h",
     .brief = "end the program then, and show where its threads wait"},
    {"no-source", 0, NULL, RECORDING, "leave source text out of the trace", FLAG(no_source)},
    {"leaks", 0, NULL, COMMAND_RECORD | COMMAND_CHECK,
     "also report memory that the program never frees", FLAG(leaks)},

    /* The hardware samples at powers of two. */
    {"interval", 0, "CYCLES", COMMAND_PROFILE,
     "between an SM's samples (default 16384); 0 takes timings only", COUNT(interval_cycles),
     .initial = "16384", .least = 32, .most = 0x1p31, .may_be_zero = true, .is_power_of_two = true,
     .expected = "0, or a number of cycles from 32 to 2147483648"},

    {"force", 'f', NULL, ANALYZING | COMMAND_MERGE, "replace existing output", FLAG(force)},
    {"force", 'f', NULL, COMMAND_RECORD, "replace an existing trace", FLAG(force)},
    {"force", 'f', NULL, COMMAND_PROFILE, "replace an existing profile", FLAG(force)},
    {"show", 0, "PROFILE", COMMAND_PROFILE, "print all of a saved profile on standard output",
     TEXT(shown)},
    {"help", 'h', NULL, ~0U, "show this text", VALUE_HELP},

    {.commands = COMMAND_RECORD, .help = "\nValues:"},
    {"values-at", 0, "DATABASE", RECORDING,
     "compare what the sides of its races between writes store", TEXT(values_at),
     .brief = "compare what its racing writes store"},
    {"digests", 0, NULL, RECORDING, "sum up what each launch stores, for 'racetape diff'",
     FLAG(digests), .brief = "sum up what each launch stores"},

    {.commands = COMMAND_RECORD, .help = "\nLimits:"},
    {"max-size", 0, "SIZE", RECORDING, "stop recording when the trace has this size, from 1M",
     SIZE(max_bytes), .least = 0x1p20, .expected = "a size from 1M, such as 500M or 1.5G",
     .brief = "stop recording at this size"},
    {"keep-last", 0, NULL, RECORDING, "at that size, go on and delete the oldest launches instead",
     FLAG(keep_last), .brief = "at that size, delete the oldest launches instead"},
    {"profile", 0, "PROFILE", RECORDING,
     "add the samples of 'racetape profile', which rank the hazards", TEXT(profile),
     .brief = "rank hazards by the samples of 'racetape profile'"},
    {"budget", 0, "FACTOR", RECORDING, "leave out launches to take at most, say, 3x as long",
     IN(VALUE_FACTOR, double, budget), .least = 1,
     .expected = "a factor from 1, such as 3x or 2.5x", .brief = "take at most, say, 3x as long"},

    {.commands = COMMAND_RECORD, .help = "\nSelection (see 'man racetape-selection'):"},
    {"kernel-name", 0, "PATTERN", RECORDING,
     "only these kernels: a name with wildcards, or\n"
     "kne=NAME, kns=SUBSTRING or regex=EXPRESSION",
     .brief = "only these kernels"},
    {"kernel-name-exclude", 0, "PATTERN", RECORDING, "not these kernels"},
    {"nvtx-range", 0, "PATTERN", RECORDING, "only launches within these NVTX ranges"},
    {"profile-from-start", 0, "on|off", RECORDING,
     "off: only from cudaProfilerStart to cudaProfilerStop",
     IN(VALUE_SWITCH, bool, profiles_from_start), .initial = "on",
     .choices = (const char *const[]){"on yes true 1", "off no false 0", NULL},
     .expected = "on or off", .brief = "off: wait for cudaProfilerStart"},
    {"launch-skip", 's', "N", RECORDING, "not the first N of those launches", LAUNCHES(launch_skip),
     .brief = "not the first N launches"},
    {"launch-count", 'c', "N", RECORDING, "only the next N", LAUNCHES(launch_count)},
    {"launches-per-kernel", 0, "N", RECORDING, "only the first N of each kernel",
     LAUNCHES(launches_per_kernel)},
    {"sample-blocks", 0, "N", RECORDING, "only one block in N", COUNT(sample_blocks), .least = 1,
     .most = UINT32_MAX, .expected = "a whole number N from 1 to 4294967295, for one block in N"},
    {"space", 0, "shared|global|all", RECORDING, "only accesses to this memory",
     CHOICE(space, "shared", "global", "all"), .initial = "all",
     .expected = "shared, global or all", .brief_value = "SPACE", .brief = "shared, global or all"},
    {.commands = COMMAND_RECORD, .help = "The options that take a pattern may be repeated."},

    {COMPARE_OPTION, 0, "PLACES", COMMAND_RECORD, NULL, TEXT(compared_places)},
    {DELAY_OPTION, 0, "FIELDS", COMMAND_RECORD, NULL, TEXT(delay)},
    {"error-exitcode", 0, NULL, COMMAND_RECORD, NULL, VALUE_REFUSED,
     .expected = "record finds no hazards itself, so --error-exitcode belongs to 'racetape check' "
                 "and 'racetape report'"},
    {0},
};

static_assert(COUNT_OF(option_rows) <= MAX_OPTION_ROWS, "the parser has room for all rows");
