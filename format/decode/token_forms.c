#include "format/decode/token_forms.h"

/* These return the token's length, or 0. */
static size_t strip_shape(uint64_t *words, size_t left, struct token_variables *variables) {
    if (left < SHAPE_WORDS)
        return 0;
    if (!(rt_unpack(words[0], RT_SHAPE_FLAGS) & RT_ACCESS_SHARED)) {
        variables->addresses[variables->address_count++] = rt_unpack(words[2], RT_SHAPE_ADDRESS);
        words[2] = 0;
    }
    uint64_t type = rt_unpack(words[0], RT_TOKEN_TYPE);
    if (type == RT_TOKEN_STRIDED)
        return SHAPE_WORDS;
    uint64_t pattern = rt_unpack(words[1], RT_SHAPE_PATTERN);
    uint64_t lanes = rt_unpack(words[1], RT_TOKEN_LANES);
    variables->first_pattern = variables->has_pattern ? variables->first_pattern : pattern;
    variables->has_pattern = true;
    words[1] = lanes | rt_pack(pattern - variables->first_pattern, RT_SHAPE_PATTERN);
    if (type == RT_TOKEN_PATTERNED)
        return SHAPE_WORDS;
    int count = lanes == UINT32_MAX ? RT_WARP_LANES : __builtin_popcountll(lanes);
    return SHAPE_WORDS + (size_t)(count + 1) / 2;
}

static size_t strip_event(uint64_t *words, size_t left, struct token_variables *variables) {
    enum rt_event_kind kind = (enum rt_event_kind)rt_unpack(words[0], RT_EVENT_KIND);
    size_t length = EVENT_WORDS + rt_unpack(words[0], RT_EVENT_OPERANDS);
    if (length > left || kind == RT_EVENT_MALLOC || kind == RT_EVENT_FREE ||
        kind == RT_EVENT_TENSOR_COPY)
        return 0;
    if (!rt_has_ticket(kind))
        return length;
    if (length == EVENT_WORDS)
        return 0;
    variables->tickets[variables->ticket_count++] = words[EVENT_WORDS];
    words[EVENT_WORDS] = 0;
    return length;
}

bool strip_variables(uint64_t *words, size_t count, struct token_variables *variables) {
    for (size_t at = 0, length = 0; at < count; at += length) {
        uint64_t type = rt_unpack(words[at], RT_TOKEN_TYPE);
        if (type == RT_TOKEN_RUN)
            length = 1;
        else if (type == RT_TOKEN_EVENT)
            length = strip_event(words + at, count - at, variables);
        else if (type >= RT_TOKEN_STRIDED && type <= RT_TOKEN_PATTERNED)
            length = strip_shape(words + at, count - at, variables);
        else
            return false;
        if (!length || length > count - at)
            return false;
    }
    return true;
}
