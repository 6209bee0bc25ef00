/* The whole analysis, of a flat trace that gets sound checksums. The limits are low, so an input
 * that takes long has found work which none of them bounds. */
#include "analyzer/base/parallel.h"
#include "analyzer/database/store.h"
#include "analyzer/model/limits.h"
#include "analyzer/pipeline/analysis.h"
#include "analyzer/report/report.h"
#include "format/container.h"
#include "format/decode/launches.h"
#include "tests/fuzz/flat_trace.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/library/read_blocks.h"

#include <stdio.h>
#include <sys/stat.h>
#include <xxhash.h>

enum {
    INPUTS_PER_REPORT = 16, /* SQLite takes longer than the analysis. */
};

static void write_trace(const struct flat_trace *flat) {
    static uint8_t sealed[2 * CHUNK_BYTES];
    static ZSTD_CCtx *zstd;
    zstd = zstd ? zstd : ZSTD_createCCtx();
    const struct open_chunk chunks[] = {
        {{0, RT_CHUNK_RECORDS, 0, flat->record_bytes}, (uint8_t *)flat->records},
        {{0, RT_CHUNK_PACKETS, 1, flat->packet_bytes, 0, 0, UINT32_MAX}, (uint8_t *)flat->packets},
        {{0, RT_CHUNK_END, 2}}};
    struct segment_header header = rt_make_segment_header(PLAIN_VERSION, 0);
    mkdir("process", 0777);
    FILE *file = fopen("process/000000.seg", "wb");
    REQUIRE(file && fwrite(&header, sizeof header, 1, file));
    for (size_t i = 0; i < sizeof chunks / sizeof *chunks; i++)
        REQUIRE(fwrite(sealed, rt_seal_chunk(zstd, &chunks[i], sealed), 1, file));
    REQUIRE(fclose(file) == 0);
}

static void report(const struct results *results, enum report_format format) {
    struct output output = {"run.db"};
    REQUIRE(claim_output(&output, true) && store_results(results, &output));
    struct triage triage = {0};
    struct report_options options = {format, .source_root = "/"};
    REQUIRE(report_database("run.db", &triage, &options) != EXIT_TROUBLE);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size > CHUNK_BYTES)
        return 0;
    limits.transfer_rows = 1 << 10;
    decoding_limits = (struct decoding_limits){.predicted_warps = 1 << 11, .warp_events = 1 << 16};
    enter_scratch_directory();
    struct flat_trace flat = split_flat_trace(data, size);
    write_trace(&flat);
    REQUIRE(read_blocks(".", &(struct blocks_read){0}) == RT_END);
    struct recording *recording = recording_open(".");
    REQUIRE(recording);
    struct results *results = results_create(recording);
    run_analysis(results, &(struct analysis){1});
    uint64_t lot = XXH3_64bits(data, size);
    if (!LLVMFuzzerMutate || lot % INPUTS_PER_REPORT == 0)
        report(results, lot / INPUTS_PER_REPORT % (REPORT_HTML + 1));
    results_free(results);
    recording_close(recording);
    return 0;
}
