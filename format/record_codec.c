/* A record is its kind, its length and its fields in the order of the table below. Readers skip
 * kinds and trailing fields that they do not know, and read missing fields as zero. */
#include "format/container.h"
#include "format/python_frames.h"

#include <string.h>
#include <xxhash.h>

enum {
    MAX_FIELDS = 26, /* With the empty one that ends them. */
};

struct field_layout {
    const char *name;
    size_t offset;
    bool is_text;
};

struct record_layout {
    const char *name;
    struct field_layout fields[MAX_FIELDS];
};

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are member names. */
#define NUMBER(record, member)                                                                     \
    { #member, offsetof(struct rt_record, record.member), false }
#define TEXT(record, member)                                                                       \
    { #member, offsetof(struct rt_record, record.member), true }
#define TRIPLE(record, member)                                                                     \
    NUMBER(record, member[0]), NUMBER(record, member[1]), NUMBER(record, member[2])
#define QUINTUPLE(record, member)                                                                  \
    TRIPLE(record, member), NUMBER(record, member[3]), NUMBER(record, member[4])
#define PLACE(record) NUMBER(record, graph.launch), NUMBER(record, graph.node)
/* NOLINTEND(bugprone-macro-parentheses) */

static const struct record_layout layouts[] = {
    [RT_RECORD_RUN] = {"run",
                       {TEXT(run, command), TEXT(run, version), TEXT(run, selection),
                        NUMBER(run, launchers)}},
    [RT_RECORD_EXIT] = {"exit", {NUMBER(exit, status), NUMBER(exit, signal), NUMBER(exit, parts)}},
    [RT_RECORD_PROCESS] = {"process",
                           {NUMBER(process, pid), TEXT(process, program), NUMBER(process, kinds),
                            TEXT(process, host), NUMBER(process, rank), NUMBER(process, flags)}},
    [RT_RECORD_FAILURE] = {"failure", {TEXT(failure, message)}},
    [RT_RECORD_CONTEXT] = {"context",
                           {NUMBER(context, id), TEXT(context, device),
                            NUMBER(context, architecture)}},
    [RT_RECORD_FRAME] = {"frame",
                         {NUMBER(frame, id), NUMBER(frame, caller), TEXT(frame, function),
                          TEXT(frame, file), NUMBER(frame, line), TEXT(frame, text),
                          TEXT(frame, module), NUMBER(frame, offset), NUMBER(frame, code_hash)}},
    [RT_RECORD_STACK] = {"stack", {NUMBER(stack, id), NUMBER(stack, frame)}},
    [RT_RECORD_KERNEL] = {"kernel",
                          {NUMBER(kernel, id), TEXT(kernel, name), NUMBER(kernel, engine),
                           NUMBER(kernel, unrecorded), NUMBER(kernel, shared_start),
                           NUMBER(kernel, shared_end), NUMBER(kernel, shared_slack),
                           TEXT(kernel, engine_reason), NUMBER(kernel, steps),
                           NUMBER(kernel, flags)}},
    [RT_RECORD_SITE] = {"site",
                        {NUMBER(site, kernel), NUMBER(site, key), NUMBER(site, operation),
                         NUMBER(site, space), NUMBER(site, scope), NUMBER(site, frame),
                         NUMBER(site, flags), NUMBER(site, value), NUMBER(site, pointer)}},
    [RT_RECORD_VARIABLE] = {"variable",
                            {NUMBER(variable, kernel), TEXT(variable, name),
                             NUMBER(variable, space), NUMBER(variable, address),
                             NUMBER(variable, size)}},
    [RT_RECORD_LAUNCH] = {"launch",
                          {NUMBER(launch, id), NUMBER(launch, kernel), NUMBER(launch, context),
                           NUMBER(launch, stream), NUMBER(launch, stack), NUMBER(launch, flags),
                           TRIPLE(launch, grid), TRIPLE(launch, block), TRIPLE(launch, cluster),
                           PLACE(launch), NUMBER(launch, omission), NUMBER(launch, block_step),
                           NUMBER(launch, only_space), NUMBER(launch, section),
                           NUMBER(launch, original), NUMBER(launch, moves)}},
    [RT_RECORD_LAUNCH_FAILED] = {"launch_failed", {NUMBER(launch_failed, launch)}},
    [RT_RECORD_ALLOCATION] = {"allocation",
                              {NUMBER(allocation, address), NUMBER(allocation, size),
                               NUMBER(allocation, memory), NUMBER(allocation, stack),
                               NUMBER(allocation, flags), NUMBER(allocation, stream),
                               PLACE(allocation), NUMBER(allocation, physical),
                               NUMBER(allocation, context), NUMBER(allocation, section)}},
    [RT_RECORD_FREE] = {"free",
                        {NUMBER(free, address), NUMBER(free, stack), NUMBER(free, stream),
                         NUMBER(free, flags), PLACE(free), NUMBER(free, section)}},
    [RT_RECORD_SYNC] = {"sync", {NUMBER(sync, context), NUMBER(sync, stream)}},
    [RT_RECORD_API_ERROR] = {"api_error",
                             {NUMBER(api_error, api), TEXT(api_error, function),
                              NUMBER(api_error, code), TEXT(api_error, name),
                              NUMBER(api_error, stack), NUMBER(api_error, section)}},
    [RT_RECORD_STREAM] = {"stream", {NUMBER(stream, id), NUMBER(stream, kind)}},
    [RT_RECORD_TRANSFER] =
        {"transfer",
         {NUMBER(transfer, context), NUMBER(transfer, stream), NUMBER(transfer, stack),
          NUMBER(transfer, flags), NUMBER(transfer, width), NUMBER(transfer, height),
          NUMBER(transfer, source), NUMBER(transfer, source_pitch), NUMBER(transfer, target),
          NUMBER(transfer, target_pitch), PLACE(transfer), NUMBER(transfer, depth),
          NUMBER(transfer, source_slice_pitch), NUMBER(transfer, target_slice_pitch),
          NUMBER(transfer, value), NUMBER(transfer, section)}},
    [RT_RECORD_EVENT_RECORD] = {"event_record",
                                {NUMBER(event_use, event), NUMBER(event_use, context),
                                 NUMBER(event_use, stream), NUMBER(event_use, flags),
                                 PLACE(event_use)}},
    [RT_RECORD_EVENT_WAIT] = {"event_wait",
                              {NUMBER(event_use, event), NUMBER(event_use, context),
                               NUMBER(event_use, stream), NUMBER(event_use, flags),
                               PLACE(event_use)}},
    [RT_RECORD_GRAPH_EDGE] = {"graph_edge",
                              {NUMBER(graph_edge, graph), NUMBER(graph_edge, from),
                               NUMBER(graph_edge, to), NUMBER(graph_edge, flags),
                               NUMBER(graph_edge, body)}},
    [RT_RECORD_GRAPH_LAUNCH] = {"graph_launch",
                                {NUMBER(graph_launch, id), NUMBER(graph_launch, graph),
                                 NUMBER(graph_launch, context), NUMBER(graph_launch, stream)}},
    [RT_RECORD_UNSEEN] = {"unseen",
                          {NUMBER(unseen, kind), NUMBER(unseen, context), NUMBER(unseen, stream),
                           PLACE(unseen), NUMBER(unseen, address)}},
    [RT_RECORD_STEP] = {"step",
                        {NUMBER(step, kernel), NUMBER(step, stretch), NUMBER(step, site),
                         NUMBER(step, kind), NUMBER(step, flags), NUMBER(step, lanes),
                         NUMBER(step, condition_bit), NUMBER(step, same_value_bit),
                         NUMBER(step, bytes), NUMBER(step, address_cell), NUMBER(step, offset),
                         NUMBER(step, stride_cell), NUMBER(step, argument),
                         NUMBER(step, argument_cell), NUMBER(step, operand_cell),
                         NUMBER(step, operand_count)}},
    [RT_RECORD_TENSOR_MAP] = {"tensor_map",
                              {NUMBER(tensor_map, fingerprint), NUMBER(tensor_map, address),
                               NUMBER(tensor_map, element_bytes), NUMBER(tensor_map, rank),
                               NUMBER(tensor_map, swizzle_bytes), QUINTUPLE(tensor_map, sizes),
                               QUINTUPLE(tensor_map, strides), QUINTUPLE(tensor_map, box),
                               QUINTUPLE(tensor_map, steps)}},
    [RT_RECORD_LIMIT] = {"limit", {NUMBER(limit, kind), NUMBER(limit, launch)}},
    [RT_RECORD_STALL] = {"stall", {NUMBER(stall, launch), NUMBER(stall, cause)}},
    [RT_RECORD_WAITER] = {"waiter",
                          {NUMBER(waiter, launch), NUMBER(waiter, block), NUMBER(waiter, warp),
                           NUMBER(waiter, lanes), NUMBER(waiter, site)}},
    [RT_RECORD_TIMING] = {"timing",
                          {TEXT(timing, kernel), NUMBER(timing, launches),
                           NUMBER(timing, nanoseconds)}},
    [RT_RECORD_SAMPLES] = {"samples",
                           {TEXT(samples, kernel), TEXT(samples, file), NUMBER(samples, line),
                            NUMBER(samples, all), NUMBER(samples, at_memory),
                            NUMBER(samples, at_barriers)}},
    [RT_RECORD_EXCERPT] = {"excerpt",
                           {TEXT(excerpt, file), NUMBER(excerpt, line), TEXT(excerpt, text)}},
    [RT_RECORD_DIGEST] = {"digest",
                          {NUMBER(digest, launch), NUMBER(digest, values),
                           NUMBER(digest, placement)}},
    [RT_RECORD_CLASH] = {"clash",
                         {NUMBER(clash, launch), NUMBER(clash, spans_launches),
                          NUMBER(clash, space), NUMBER(clash, address), NUMBER(clash, frames[0]),
                          NUMBER(clash, frames[1]), NUMBER(clash, values[0]),
                          NUMBER(clash, values[1])}},
    [RT_RECORD_COMPARED] = {"compared",
                            {NUMBER(compared, launch), NUMBER(compared, clashes),
                             NUMBER(compared, with_other_launches)}},
    [RT_RECORD_PASS] = {"pass",
                        {NUMBER(pass, launch), NUMBER(pass, side), NUMBER(pass, address),
                         NUMBER(pass, value), NUMBER(pass, value_bytes)}},
    [RT_RECORD_HOST_ACCESS] = {"host_access",
                               {NUMBER(host_access, address), NUMBER(host_access, size),
                                NUMBER(host_access, flags), NUMBER(host_access, stack),
                                NUMBER(host_access, launch), NUMBER(host_access, section)}},
    [RT_RECORD_CONSTANT_READ] = {"constant_read",
                                 {NUMBER(constant_read, kernel), NUMBER(constant_read, site),
                                  NUMBER(constant_read, address), NUMBER(constant_read, size),
                                  NUMBER(constant_read, flags)}},
    [RT_RECORD_TENSOR_USE] = {"tensor_use",
                              {NUMBER(tensor_use, kernel), NUMBER(tensor_use, site),
                               NUMBER(tensor_use, action), NUMBER(tensor_use, parameter)}},
    [RT_RECORD_FAULT] = {"fault",
                         {NUMBER(fault, launch), NUMBER(fault, block), NUMBER(fault, thread),
                          NUMBER(fault, site), NUMBER(fault, space), NUMBER(fault, address),
                          NUMBER(fault, size), NUMBER(fault, is_misaligned)}},
    [RT_RECORD_TENSOR_ARGUMENT] = {"tensor_argument",
                                   {NUMBER(tensor_argument, launch),
                                    NUMBER(tensor_argument, parameter),
                                    NUMBER(tensor_argument, fingerprint)}},
    [RT_RECORD_VALUE_WAIT] = {"value_wait",
                              {NUMBER(value_wait, context), NUMBER(value_wait, stream),
                               NUMBER(value_wait, address), NUMBER(value_wait, size),
                               NUMBER(value_wait, value), NUMBER(value_wait, condition),
                               PLACE(value_wait)}},
    [RT_RECORD_API_OUTCOME] = {"api_outcome",
                               {NUMBER(api_outcome, stack), NUMBER(api_outcome, code),
                                NUMBER(api_outcome, kind)}},
    [RT_RECORD_SECTION] = {"section",
                           {NUMBER(section, id), NUMBER(section, outer), NUMBER(section, kind),
                            TEXT(section, name), TEXT(section, domain)}},
    [RT_RECORD_SUBALLOCATION] = {"suballocation",
                                 {NUMBER(suballocation, allocator), NUMBER(suballocation, action),
                                  NUMBER(suballocation, address), NUMBER(suballocation, size),
                                  NUMBER(suballocation, padding), NUMBER(suballocation, stack),
                                  NUMBER(suballocation, section)}},
    [RT_RECORD_MOVE] = {"move",
                        {NUMBER(move, launch), NUMBER(move, pointer), NUMBER(move, distance)}},
};

const char *rt_record_name(const struct rt_record *record) {
    return layouts[record->kind].name;
}

static uint64_t number_in(const struct rt_record *record, const struct field_layout *field) {
    uint64_t number = 0;
    memcpy(&number, (const char *)record + field->offset, sizeof number);
    return number;
}

static const char *text_in(const struct rt_record *record, const struct field_layout *field) {
    const char *text = NULL;
    memcpy(&text, (const char *)record + field->offset, sizeof text);
    return text ? text : "";
}

bool rt_record_field(const struct rt_record *record, size_t index, struct rt_field *field) {
    if (index >= MAX_FIELDS || !layouts[record->kind].fields[index].name)
        return false;
    const struct field_layout *layout = &layouts[record->kind].fields[index];
    *field = (struct rt_field){.name = layout->name};
    if (layout->is_text)
        field->text = text_in(record, layout);
    else
        field->number = number_in(record, layout);
    return true;
}

static uint8_t *put_varint(uint8_t *out, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

static size_t varint_size(uint64_t value) {
    return value < 0x80 ? 1 : (size_t)(63 - __builtin_clzll(value)) / 7 + 1;
}

static bool get_varint(struct rt_cursor *cursor, uint64_t *value) {
    *value = 0;
    for (unsigned shift = 0; shift < 64 && cursor->next < cursor->end; shift += 7) {
        uint8_t byte = *cursor->next++;
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

static size_t body_size(const struct rt_record *record) {
    size_t size = 0;
    for (const struct field_layout *field = layouts[record->kind].fields; field->name; field++)
        size += field->is_text ? strlen(text_in(record, field)) + 1
                               : varint_size(number_in(record, field));
    return size;
}

size_t rt_encoded_record_size(const struct rt_record *record) {
    size_t body = body_size(record);
    return varint_size(record->kind) + varint_size(body) + body;
}

/* The length nearly always takes one byte, so the body is written before it is known. */
void rt_encode_record(const struct rt_record *record, uint8_t *out) {
    uint8_t *length = put_varint(out, record->kind);
    uint8_t *body = length + 1;
    uint8_t *end = body;
    for (const struct field_layout *field = layouts[record->kind].fields; field->name; field++)
        end = field->is_text ? (uint8_t *)stpcpy((char *)end, text_in(record, field)) + 1
                             : put_varint(end, number_in(record, field));
    size_t size = (size_t)(end - body);
    if (varint_size(size) > 1)
        memmove(length + varint_size(size), body, size);
    put_varint(length, size);
}

static bool decode_field(struct rt_cursor *body, bool is_text, char *member) {
    bool present = body->next < body->end;
    if (!is_text) {
        uint64_t number = 0;
        if (present && !get_varint(body, &number))
            return false;
        memcpy(member, &number, sizeof number);
        return true;
    }
    const char *text = present ? (const char *)body->next : "";
    memcpy(member, &text, sizeof text);
    if (!present)
        return true;
    const uint8_t *terminator = memchr(body->next, 0, (size_t)(body->end - body->next));
    if (terminator)
        body->next = terminator + 1;
    return terminator != NULL;
}

enum rt_status rt_next_record(struct rt_cursor *cursor, struct rt_record *record) {
    while (cursor->next < cursor->end) {
        uint64_t kind = 0;
        uint64_t size = 0;
        if (!get_varint(cursor, &kind) || !get_varint(cursor, &size) ||
            size > (size_t)(cursor->end - cursor->next))
            return RT_CORRUPT;
        struct rt_cursor body = {cursor->next, cursor->next + size};
        cursor->next = body.end;
        if (kind >= sizeof layouts / sizeof *layouts || !layouts[kind].name)
            continue;
        record->kind = (enum rt_record_kind)kind;
        for (const struct field_layout *field = layouts[kind].fields; field->name; field++)
            if (!decode_field(&body, field->is_text, (char *)record + field->offset))
                return RT_CORRUPT;
        return RT_OK;
    }
    return RT_END;
}

uint64_t rt_code_hash(const struct rt_frame *frame) {
    if (frame->code_hash)
        return frame->code_hash;
    char code[RT_MAX_CODE_BYTES];
    size_t length = 0;
    const char *comment = frame->module && is_python_frame(frame) ? " #" : "//";
    for (const char *at = frame->text; *at && strncmp(at, comment, 2) != 0; at++)
        if (length < sizeof code && !strchr(" \t\n\v\f\r", *at))
            code[length++] = *at;
    return XXH3_64bits(code, length);
}
