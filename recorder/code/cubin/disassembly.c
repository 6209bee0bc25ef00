#include "recorder/code/cubin/disassembly.h"

#include "recorder/abi/state.h"
#include "support/vector.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

struct code decode_function(const struct cubin *cubin, size_t function) {
    struct symbol symbol = cubin_symbol(cubin, function);
    const Elf_Data *text = cubin_section_data(cubin, symbol.section);
    if (!text || !text->d_buf)
        return (struct code){cubin, symbol};
    const uint8_t *bytes = text->d_buf;
    size_t count = text->d_size / INSTRUCTION_BYTES;
    /* No thread runs the padding, or it would run off the end. */
    while (count > 0 && is_nop(bytes + (count - 1) * INSTRUCTION_BYTES))
        count--;
    struct instruction *instructions = calloc(count + 1, sizeof *instructions);
    if (!instructions)
        return (struct code){cubin, symbol};
    for (size_t i = 0; i < count; i++)
        instructions[i] = decode_instruction(bytes + i * INSTRUCTION_BYTES, cubin->architecture);
    return (struct code){cubin, symbol, instructions, count};
}

bool has_barrier_arrive(const struct cubin *cubin) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(cubin->elf, section));) {
        GElf_Shdr header;
        bool is_code = gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR);
        const Elf_Data *text = is_code ? elf_getdata(section, NULL) : NULL;
        for (size_t at = 0; text && text->d_buf && at + INSTRUCTION_BYTES <= text->d_size;
             at += INSTRUCTION_BYTES)
            if (is_barrier_arrive((const uint8_t *)text->d_buf + at))
                return true;
    }
    return false;
}

size_t jump_target(const struct code *code, size_t index) {
    const struct control *control = &code->instructions[index].control;
    size_t target =
        ((index + 1) * INSTRUCTION_BYTES + (size_t)control->distance) / INSTRUCTION_BYTES;
    return control->target == TARGET_AT_DISTANCE && target < code->count ? target : code->count;
}

/* A function, and the node of its section's first instruction. */
struct section {
    const struct code *code;
    uint32_t start;
};

struct builder {
    VECTOR(struct flow_edge) edges;
    bool has_failed;
    struct section *sections; /* For each symbol. These three serve only a kernel's graph. */
    size_t section_count, entry;
};

/* `from` and `to` count instructions in their sections. A damaged cubin may have them outside. */
static void add_edge(struct builder *builder, struct section source, uint64_t from,
                     struct section target, uint64_t to, enum flow_edge_kind kind) {
    struct flow_edge edge = {source.start + (uint32_t)from, target.start + (uint32_t)to, kind};
    if (from < source.code->count && to < target.code->count)
        builder->has_failed |= !TRY_PUSH(builder->edges, edge);
}

static void add_branch_tables(struct builder *builder, struct section section,
                              struct attribute tables) {
    struct {
        uint32_t offset, unused, count; /* The offsets of `count` targets follow. */
    } table;
    uint32_t target = 0;
    for (size_t at = 0; at + sizeof table <= tables.size;) {
        memcpy(&table, tables.body + at, sizeof table);
        for (at += sizeof table; table.count-- && at + sizeof target <= tables.size;
             at += sizeof target) {
            memcpy(&target, tables.body + at, sizeof target);
            add_edge(builder, section, table.offset / INSTRUCTION_BYTES, section,
                     target / INSTRUCTION_BYTES, FLOW_INDIRECT);
        }
    }
}

/* The branches and calls within a section. */
static void add_jumps(struct builder *builder, struct section section) {
    const struct code *code = section.code;
    for (size_t from = 0; from < code->count; from++) {
        add_edge(builder, section, from, section, jump_target(code, from), FLOW_JUMP);
        bool calls_any = code->instructions[from].control.target == TARGET_ANY_CALLEE;
        for (size_t i = 1; calls_any && i < code->cubin->symbol_count; i++) {
            struct symbol callee = cubin_symbol(code->cubin, i);
            if (is_compiled_into(&callee, &code->function))
                add_edge(builder, section, from, section, callee.value / INSTRUCTION_BYTES,
                         FLOW_INDIRECT);
        }
    }
    const Elf_Data *info =
        code->count ? cubin_named_data(code->cubin, ".nv.info.", code->function.name) : NULL;
    struct attribute tables;
    for (size_t at = 0; next_attribute(info, ATTRIBUTE_BRANCH_TARGETS, &at, &tables);)
        add_branch_tables(builder, section, tables);
}

static void add_fall_through(struct builder *builder, struct section section, size_t from,
                             bool enters_callee) {
    const struct control *control = &section.code->instructions[from].control;
    if (!control->diverts && !enters_callee)
        add_edge(builder, section, from, section, from + 1, FLOW_NEXT);
    if (control->is_predicated)
        add_edge(builder, section, from, section, from + 1, FLOW_SKIP);
}

static struct flow_graph *finish_graph(struct builder *builder, uint32_t count, uint32_t entry) {
    struct flow_edges edges = {builder->edges.items, builder->edges.count};
    struct flow_graph *graph =
        builder->has_failed ? NULL : calloc(1, flow_graph_bytes(count, edges.count));
    if (graph)
        flow_graph_init(graph, count, entry, edges);
    RELEASE(builder->edges);
    return graph;
}

struct flow_graph *build_section_graph(const struct code *code) {
    struct builder builder = {0};
    struct section section = {code};
    add_jumps(&builder, section);
    for (size_t from = 0; from < code->count; from++)
        add_fall_through(&builder, section, from, false);
    return finish_graph(&builder, (uint32_t)code->count, 0);
}

/* What is known of the callee, for each instruction of a section. */
struct call_site {
    bool is_relocated, has_edge;
};

static void add_call(struct builder *builder, struct section caller, size_t from, size_t symbol,
                     enum flow_edge_kind kind) {
    struct section callee = builder->sections[symbol];
    add_edge(builder, caller, from, callee, callee.code->function.value / INSTRUCTION_BYTES, kind);
}

static void add_relocated_calls(struct builder *builder, struct section caller,
                                struct call_site *calls) {
    const struct code *code = caller.code;
    struct relocations relocations = cubin_relocations(code->cubin, ".text.", code->function.name);
    for (Elf64_Rela relocation; next_relocation(&relocations, &relocation);) {
        size_t from = relocation.r_offset / INSTRUCTION_BYTES;
        size_t callee = ELF64_R_SYM(relocation.r_info);
        if (from < code->count && code->instructions[from].calls &&
            callee < builder->section_count) {
            calls[from].is_relocated = true;
            add_call(builder, caller, from, callee, FLOW_JUMP);
        }
    }
}

/* A call through a pointer may lead to any function, also to one of the driver's. */
static void add_function(struct builder *builder, struct section section, struct call_site *calls) {
    size_t first_edge = builder->edges.count;
    add_jumps(builder, section);
    add_relocated_calls(builder, section, calls);
    for (size_t i = first_edge; i < builder->edges.count; i++)
        calls[builder->edges.items[i].from - section.start].has_edge = true;
    for (size_t from = 0; from < section.code->count; from++) {
        const struct instruction *instruction = &section.code->instructions[from];
        bool has_pointer = instruction->operation == RT_OP_CALL && !calls[from].is_relocated;
        for (size_t callee = 0; has_pointer && callee < builder->section_count; callee++)
            if (callee != builder->entry)
                add_call(builder, section, from, callee, FLOW_INDIRECT);
        add_fall_through(builder, section, from,
                         instruction->calls && calls[from].has_edge && !has_pointer);
    }
}

static void add_returns(struct builder *builder, const struct kernel_graph *kernel) {
    for (uint32_t i = 0; i < kernel->count; i++) {
        const struct instruction *instruction = kernel->nodes[i].instruction;
        assert(instruction);
        struct flow_edge edge = {instruction->calls ? kernel->count : i,
                                 instruction->calls ? i + 1 : kernel->count, FLOW_RETURN};
        if (instruction->control.returns || (instruction->calls && i + 1 < kernel->count))
            builder->has_failed |= !TRY_PUSH(builder->edges, edge);
    }
}

/* ptxas asks which lanes are active before it merges atomics, but may do so long before. */
static void describe_nodes(struct kernel_node *nodes, const struct code *code) {
    bool has_lane_mask = false;
    for (size_t i = 0; i < code->count; i++) {
        struct instruction *instruction = &code->instructions[i];
        has_lane_mask |= instruction->traits & TRAIT_LISTS_LANES;
        nodes[i] = (struct kernel_node){instruction, site_of_pc(code->pc + i * INSTRUCTION_BYTES),
                                        has_lane_mask && instruction->operation == RT_OP_ATOMIC &&
                                            !(instruction->flags & RT_SITE_EXCHANGE)};
    }
}

bool build_kernel_graph(struct kernel_graph *kernel, const struct code *functions, size_t count,
                        size_t entry) {
    struct section *sections = calloc(count, sizeof *sections);
    struct builder builder = {.sections = sections, count, entry};
    *kernel = (struct kernel_graph){0};
    for (size_t i = 0; sections && i < count; i++) {
        sections[i] = (struct section){&functions[i], kernel->count};
        kernel->count += (uint32_t)functions[i].count;
    }
    kernel->nodes = calloc(kernel->count + 1, sizeof *kernel->nodes);
    struct call_site *calls = calloc(kernel->count + 1, sizeof *calls);
    if (sections && kernel->nodes && calls) {
        for (const struct section *section = sections; section < sections + count; section++) {
            describe_nodes(kernel->nodes + section->start, section->code);
            if (section->code->count)
                add_function(&builder, *section, calls + section->start);
        }
        add_returns(&builder, kernel);
        kernel->entry = sections[entry].start;
        kernel->graph = finish_graph(&builder, kernel->count + 1, kernel->entry);
    }
    free(sections);
    free(calls);
    return kernel->graph != NULL;
}

void release_kernel_graph(struct kernel_graph *kernel) {
    free(kernel->nodes);
    free(kernel->graph);
}
