/* Random programs are run twice, with all that their dependence leaves free changed, and must keep
 * its contract. One thread runs them. */
#include "recorder/code/flow/program.h"
#include "support/message.h"
#include "tests/support/unit.h"

#include <string.h>

enum {
    /* The variables that a program assigns many times are of these kinds, so many of each. */
    NUMBERS = 1,
    PREDICATES = 5,
    POINTERS = 9,
    LOWS = 13,
    HIGHS = 17,
    EACH = 4,
    KEPT_VARIABLES = HIGHS + EACH - 1,

    WORDS = 6, /* Of the arguments, of which the first four hold addresses. */
    LABELS = 3,
    SITES = 32,
    CELLS = 4, /* Of shared memory, and of local memory. */
    MOST_VARIABLES = 512,
    MOST_STEPS = 600,
    SEEDS = 12000,
};

static struct program program;
static struct operation guarded; /* Has the guard of the operations that are added. */

static uint64_t random_word(void) {
    uint64_t word = (uint64_t)random_below(UINT32_MAX) << 32 | random_below(UINT32_MAX);
    return one_in(2) ? word : one_in(2) ? word % 3 : word | 0xffffff00;
}

static uint32_t any(uint32_t kind) {
    return kind + random_below(EACH);
}

static uint32_t any_variable(void) {
    return one_in(12) ? 1 + random_below(KEPT_VARIABLES) : any(NUMBERS);
}

/* Into a new variable, unless it has a result. */
static uint32_t put(struct operation operation) {
    operation.guard = guarded.guard;
    operation.is_guard_negated = guarded.is_guard_negated;
    if (!operation.result && operation.kind < OP_STORE)
        operation.result = new_variable(&program);
    add_operation(&program, operation);
    return operation.result;
}

static uint32_t binary(enum operation_kind kind, uint8_t bits, uint32_t a, uint32_t b) {
    return put((struct operation){kind, bits, .sources = {a, b}});
}

static uint32_t constant(uint64_t number) {
    return put((struct operation){OP_CONSTANT, .number = number});
}

static void copy(uint32_t result, uint8_t bits, uint32_t source) {
    put((struct operation){OP_COPY, bits, .result = result, .sources = {source}});
}

static uint32_t any_term(void) {
    static const uint64_t numbers[] = {0, 1, 15, 0xff00, ~UINT64_C(127), 0xffffffff, 1ULL << 32};
    return one_in(3) ? constant(numbers[random_below(COUNT_OF(numbers))]) : any_variable();
}

static uint32_t any_address(void) {
    uint32_t half = random_below(EACH);
    return one_in(2) ? any(POINTERS)
                     : binary(OP_PAIR, 0, LOWS + half, one_in(16) ? any(HIGHS) : HIGHS + half);
}

/* Now and then, one half is assigned without the other. */
static void part_halves(void) {
    if (one_in(8))
        guarded.guard = any(PREDICATES);
    if (one_in(8))
        add_operation(&program, (struct operation){OP_JUMP, .guard = any(PREDICATES),
                                                   .number = 1 + random_below(LABELS)});
}

static void split(uint32_t half, uint32_t address) {
    copy(LOWS + half, 32, address);
    part_halves();
    put((struct operation){OP_SHIFT_RIGHT, 32, .result = HIGHS + half, .sources = {address},
                           .number = 32});
}

static void add_arithmetic(void) {
    static const uint8_t kinds[] = {OP_COPY,       OP_ADD,      OP_SUBTRACT, OP_CARRY,
                                    OP_PAIR,       OP_MULTIPLY, OP_AND,      OP_SHIFT_RIGHT,
                                    OP_SHIFT_LEFT, OP_OR,       OP_SELECT,   OP_COMPUTE};
    static const uint8_t sizes[] = {0, 32, 32, 8};
    struct operation operation = {kinds[random_below(COUNT_OF(kinds))], sizes[random_below(4)],
                                  .result = any(NUMBERS),
                                  .number = one_in(2) ? 32 : random_below(9)};
    bool is_unary = operation.kind == OP_COPY || operation.kind == OP_SHIFT_RIGHT ||
                    operation.kind == OP_SHIFT_LEFT;
    operation.sources[0] = any_term();
    operation.sources[1] = is_unary ? 0 : any_term();
    operation.sources[2] = operation.kind == OP_SELECT ? any(PREDICATES) : 0;
    if (operation.kind == OP_SUBTRACT && one_in(2))
        for (size_t side = 0; side < 2; side++)
            operation.sources[side] = any_address();
    operation.number = is_unary ? operation.number : 0;
    put(operation);
}

static void add_test(void) {
    uint32_t a = one_in(3) ? any_address() : any_variable();
    uint32_t b = one_in(2) ? constant(0) : one_in(2) ? any_address() : any_term();
    uint32_t truth = binary(one_in(2) ? OP_EQUAL : OP_COMPUTE, 1, a, b);
    copy(any(PREDICATES), 1, one_in(3) ? binary(OP_AND, 1, truth, any(PREDICATES)) : truth);
}

static void add_known_function(void) {
    struct operation operation = {OP_COMPUTE, 32, .sources = {any_term(), any_term()},
                                  .function = (uint8_t)(FUNCTION_COMPARE + random_below(5))};
    uint32_t result = any(NUMBERS);
    if (operation.function == FUNCTION_COMPARE) {
        operation.bits = 1;
        operation.number = one_in(2) ? IF_LESS | IF_GREATER : random_below(16);
        operation.sources[2] = one_in(4) ? any(PREDICATES) : 0;
        result = any(PREDICATES);
    } else if (operation.function == FUNCTION_LOGIC) {
        operation.number = random_below(256);
        operation.sources[2] = any_term();
    } else if (operation.function == FUNCTION_PERMUTE) {
        operation.number = random_below(1 << 16);
    } else {
        operation.sources[0] = operation.sources[1] = 0;
    }
    copy(result, operation.bits, put(operation));
}

/* A predicate goes into a bit of a number, or comes out of one. */
static void add_packing(void) {
    uint32_t number = any(NUMBERS);
    uint64_t bit = random_below(2);
    struct operation shift = {OP_SHIFT_LEFT, 32, .sources = {any(PREDICATES)}, .number = bit};
    if (one_in(2)) {
        uint32_t rest = binary(OP_AND, 32, number, constant(~(1U << bit)));
        copy(number, 32, one_in(4) ? put(shift) : binary(OP_OR, 32, rest, put(shift)));
    } else if (one_in(2)) {
        copy(number, 32, binary(OP_OR, 32, number, constant(1U << bit)));
    } else {
        put((struct operation){OP_SHIFT_RIGHT, 1, .result = any(PREDICATES), .sources = {number},
                               .number = bit});
    }
}

/* The guard may change between an assignment and its use. */
static void add_guarded_use(void) {
    uint32_t number = any(NUMBERS);
    copy(number, 32, any_term());
    if (guarded.guard && one_in(2))
        add_operation(&program, (struct operation){OP_COPY, 1, .result = guarded.guard,
                                                   .sources = {any(PREDICATES)}});
    put((struct operation){OP_EVENT, .sources = {number}});
}

static void add_to_pointer(void) {
    static const uint8_t kinds[] = {OP_ADD, OP_ADD, OP_ADD, OP_SUBTRACT, OP_AND, OP_OR, OP_SELECT};
    struct operation operation = {kinds[random_below(COUNT_OF(kinds))]};
    uint32_t half = random_below(EACH);
    bool is_whole = one_in(2);
    bool is_first = !one_in(4);
    operation.sources[!is_first] = one_in(4)  ? any_address()
                                   : is_whole ? POINTERS + half
                                              : binary(OP_PAIR, 0, LOWS + half, HIGHS + half);
    operation.sources[is_first] = operation.kind == OP_SELECT ? any_address() : any_term();
    operation.sources[2] = operation.kind == OP_SELECT ? any(PREDICATES) : 0;
    uint32_t address = put(operation);
    if (is_whole)
        copy(POINTERS + half, 0, one_in(4) ? binary(OP_POINTER, 0, address, 0) : address);
    else
        split(half, address);
}

/* Now and then a carry is left out, or is that of another sum. */
static void add_in_halves(void) {
    uint32_t half = random_below(EACH);
    uint32_t low = LOWS + half;
    uint32_t terms[4] = {HIGHS + half, any_term()};
    size_t count = 2;
    for (uint32_t sums = 1 + random_below(2); sums--;) {
        uint32_t term = any_term();
        if (!one_in(16))
            terms[count++] = binary(OP_CARRY, 1, one_in(16) ? any(LOWS) : low, term);
        low = one_in(2) ? binary(OP_ADD, 32, low, term) : binary(OP_ADD, 32, term, low);
    }
    if (one_in(4))
        low = binary(one_in(2) ? OP_AND : OP_OR, 32, low, constant(one_in(2) ? 0xffffffe0 : 4));
    while (count > 1) {
        size_t first = random_below((uint32_t)count);
        uint32_t term = terms[first];
        terms[first] = terms[--count];
        size_t second = random_below((uint32_t)count);
        terms[second] = binary(OP_ADD, 32, terms[second], term);
    }
    copy(LOWS + half, 32, low);
    part_halves();
    copy(HIGHS + half, 32, terms[0]);
}

static void add_access(void) {
    struct operation access = {one_in(2) ? OP_LOAD : OP_STORE, 32, MEMORY_GLOBAL, .bytes = 4};
    if (one_in(4))
        access.memory = one_in(2) ? MEMORY_SHARED : MEMORY_LOCAL;
    access.sources[0] = access.memory == MEMORY_GLOBAL ? any_address() : any_term();
    access.sources[1] = access.kind == OP_STORE && !one_in(8) ? any_variable() : 0;
    access.result = access.kind == OP_LOAD ? any(NUMBERS) : 0;
    access.site = 1 + random_below(SITES);
    put(access);
}

static void add_indexed_argument(void) {
    uint32_t start = put((struct operation){OP_ADDRESS, .memory = MEMORY_ARGUMENTS, .bytes = 8,
                                            .number = sizeof(uint64_t[WORDS - 1])});
    uint32_t address =
        binary(OP_ADD, 0, start,
               one_in(2)   ? constant(2)
               : one_in(2) ? any(PREDICATES)
                           : put((struct operation){OP_COMPUTE, 32, .function = FUNCTION_INDEX}));
    put((struct operation){OP_LOAD, 8, MEMORY_ARGUMENTS, .result = any(NUMBERS),
                           .sources = {address}, .bytes = 1, .number = random_below(4)});
}

static void add_statement(void) {
    uint32_t choice = random_below(30);
    bool jumps = choice < 4;
    guarded.guard = one_in(3) || (jumps && !one_in(8)) ? any(PREDICATES) : 0;
    guarded.is_guard_negated = one_in(3);
    if (jumps)
        put((struct operation){one_in(8) ? OP_EXIT : OP_JUMP, .number = 1 + random_below(LABELS)});
    else if (choice < 9)
        add_arithmetic();
    else if (choice < 12)
        add_test();
    else if (choice < 15)
        add_to_pointer();
    else if (choice < 17)
        add_in_halves();
    else if (choice < 18)
        add_guarded_use();
    else if (choice < 23)
        add_access();
    else if (choice < 26)
        add_known_function();
    else if (choice < 29)
        add_packing();
    else if (one_in(2))
        add_indexed_argument();
    else if (one_in(2))
        put((struct operation){OP_EVENT, .sources = {any_variable()}});
    else
        put((struct operation){OP_VARYING, .result = any(NUMBERS)});
}

static uint32_t argument(uint8_t bits, uint32_t offset) {
    return put((struct operation){OP_ARGUMENT, bits, .number = offset});
}

static void generate(void) {
    program.operations.count = 0;
    program = (struct program){program.operations, KEPT_VARIABLES, LABELS, SITES, 8 * WORDS};
    guarded = (struct operation){0};
    for (uint32_t i = 0; i < EACH; i++) {
        uint32_t offset = 8 * random_below(EACH);
        if (!one_in(16))
            copy(NUMBERS + i, 32, one_in(2) ? constant(i) : argument(32, 8 * EACH + 4 * i));
        copy(PREDICATES + i, 1, argument(8, 8 * EACH + i));
        copy(POINTERS + i, 0, argument(64, 8 * random_below(EACH)));
        copy(LOWS + i, 32, argument(32, offset));
        copy(HIGHS + i, 32, argument(32, offset + 4));
    }
    for (uint32_t label = 0, length = 2 + random_below(8); label <= LABELS; label++) {
        if (label)
            add_operation(&program, (struct operation){OP_LABEL, .number = label});
        for (uint32_t count = random_below(length); count--;)
            add_statement();
    }
    assert_true(program.variables < MOST_VARIABLES);
}

struct event {
    size_t operation;
    uint64_t value; /* An address, less the pointer of its site. */
};

struct launch {
    uint64_t arguments[WORDS], block;
    uint64_t variables[MOST_VARIABLES], cells[2][CELLS];
    struct event events[MOST_STEPS];
    size_t event_count;
};

static struct site_dependence sites[SITES];

static uint64_t mixed(uint64_t number) {
    number = (number ^ number >> 31) * 0x9e3779b97f4a7c15;
    number = (number ^ number >> 29) * 0xbf58476d1ce4e5b9;
    return number >> 63 ? number ^ number >> 32 : number >> 40 & 1;
}

static uint64_t read_arguments(const struct launch *launch, uint64_t offset, size_t bytes) {
    uint64_t value = 0;
    memcpy(&value, (const char *)launch->arguments + offset, bytes);
    return value;
}

static void add_event(struct launch *launch, const struct operation *operation, uint64_t value) {
    launch->events[launch->event_count++] =
        (struct event){(size_t)(operation - program.operations.items), value};
}

static uint64_t run_access(struct launch *launch, const struct operation *access,
                           uint64_t address) {
    if (access->memory == MEMORY_ARGUMENTS)
        return read_arguments(launch, address, access->bytes);
    struct site_dependence site = sites[access->site - 1];
    if (access->memory == MEMORY_GLOBAL) {
        address -= site.pointer ? read_arguments(launch, site.pointer - 1, 8) : 0;
        add_event(launch, access, address);
        return site.is_deciding ? mixed(address) : random_word();
    }
    uint64_t *cell = &launch->cells[access->memory == MEMORY_SHARED][address % CELLS];
    if (access->memory == MEMORY_SHARED)
        add_event(launch, access, address);
    if (access->kind == OP_STORE)
        *cell = access->sources[1] ? launch->variables[access->sources[1]] : random_word();
    return *cell;
}

static const uint64_t extents[] = {3, 1, 1};

static uint64_t run_function(const struct launch *launch, const struct operation *operation,
                             uint64_t a, uint64_t b) {
    uint64_t c = launch->variables[operation->sources[2]];
    uint64_t number = operation->number;
    uint64_t result = 0;
    switch (operation->function) {
    case FUNCTION_COMPARE:
        a = number & COMPARES_SIGNED_WORDS ? (uint32_t)(a + (1U << 31)) : a;
        b = number & COMPARES_SIGNED_WORDS ? (uint32_t)(b + (1U << 31)) : b;
        return a == b && operation->sources[2] ? c : number >> ((a >= b) + (a > b)) & 1;
    case FUNCTION_LOGIC:
        for (unsigned i = 0; i < 64; i++)
            result |= (number >> (4 * (a >> i & 1) + 2 * (b >> i & 1) + (c >> i & 1)) & 1) << i;
        return result;
    case FUNCTION_PERMUTE:
        for (unsigned i = 0; i < 4; i++, number >>= 4) {
            uint8_t byte = (uint8_t)((number & 4 ? b : a) >> 8 * (number & 3));
            result |= (uint64_t)(!(number & 8) ? byte : byte > INT8_MAX ? UINT8_MAX : 0) << 8 * i;
        }
        return result;
    case FUNCTION_EXTENT:
        return extents[0];
    case FUNCTION_INDEX:
        return launch->block;
    default:
        return mixed(a + mixed(b + 7) + 3);
    }
}

static uint64_t run_operation(struct launch *launch, const struct operation *operation) {
    uint64_t a = launch->variables[operation->sources[0]];
    uint64_t b = launch->variables[operation->sources[1]];
    switch (operation->kind) {
    case OP_CONSTANT:
    case OP_ADDRESS:
        return operation->number;
    case OP_ARGUMENT:
        return read_arguments(launch, operation->number, operation->bits / 8);
    case OP_ADD:
        return a + b;
    case OP_SUBTRACT:
        return a - b;
    case OP_CARRY:
        return ((a & UINT32_MAX) + (b & UINT32_MAX)) >> 32;
    case OP_PAIR:
        return (a & UINT32_MAX) + (b << 32);
    case OP_SHIFT_RIGHT:
        return a >> operation->number;
    case OP_SHIFT_LEFT:
        return a << operation->number;
    case OP_MULTIPLY:
        return a * b;
    case OP_AND:
        return a & b;
    case OP_OR:
        return a | b;
    case OP_SELECT:
        return launch->variables[operation->sources[2]] ? a : b;
    case OP_EQUAL:
        return a == b;
    case OP_COMPUTE:
        return run_function(launch, operation, a, b);
    case OP_VARYING:
        return random_word();
    case OP_LOAD:
    case OP_STORE:
        return run_access(launch, operation, a + operation->number);
    case OP_EVENT:
        add_event(launch, operation, a);
        return 0;
    default:
        return a;
    }
}

/* False if it does not end. */
static bool run(struct launch *launch) {
    const struct operation *first = program.operations.items;
    const struct operation *end = first + program.operations.count;
    uint64_t masks[MOST_VARIABLES] = {0};
    FOR_EACH (at, program.operations)
        masks[at->result] |= at->bits % 64 ? (1ULL << at->bits) - 1 : UINT64_MAX;
    for (uint32_t i = 1; i <= program.variables; i++)
        launch->variables[i] = random_word() & (masks[i] ? masks[i] : UINT64_MAX);
    memset(launch->cells, 0, sizeof launch->cells);
    launch->event_count = 0;
    size_t steps = 0;
    for (const struct operation *at = first; at < end && ++steps < MOST_STEPS; at++) {
        if (at->guard && !launch->variables[at->guard] != at->is_guard_negated)
            continue;
        if (at->kind == OP_EXIT)
            break;
        uint64_t value = run_operation(launch, at);
        if (at->result)
            launch->variables[at->result] = at->bits % 64 ? value % (1ULL << at->bits) : value;
        if (at->kind != OP_JUMP)
            continue;
        uint64_t label = at->number;
        for (at = first; at->kind != OP_LABEL || at->number != label;)
            at++;
    }
    return steps < MOST_STEPS;
}

/* Returns whether a pointer has moved. */
static bool choose_arguments(const struct dependence *dependence, const uint64_t *first,
                             uint64_t *second) {
    uint64_t kept[WORDS] = {0};
    if (dependence->deciding_bits.count)
        memcpy(kept, dependence->deciding_bits.items, dependence->deciding_bits.count);
    FOR_EACH (pointer, dependence->pointers)
        kept[pointer->offset / 8] |= 15;
    for (size_t i = 0; i < WORDS; i++)
        second[i] = (first[i] & kept[i]) | (random_word() & ~kept[i]);
    bool has_moved = false;
    FOR_EACH (pointer, dependence->pointers) {
        size_t i = pointer->offset / 8;
        second[i] = first[i] && second[i] ? second[i] : first[i];
        has_moved |= first[i] != second[i];
    }
    return has_moved;
}

static void check_pointers(const struct dependence *dependence, const struct launch *launch) {
    for (size_t i = 0; i < launch->event_count; i++) {
        const struct operation *access = &program.operations.items[launch->events[i].operation];
        if (access->memory != MEMORY_GLOBAL)
            continue;
        struct site_dependence site = sites[access->site - 1];
        struct pointer_parameter found = {0};
        FOR_EACH (pointer, dependence->pointers)
            found = pointer->offset + 1 == site.pointer ? *pointer : found;
        assert_true(found.is_written || access->kind == OP_LOAD || !dependence->are_writes_known);
        assert_true(!site.is_deciding || (found.is_deciding && !found.is_written));
    }
}

static void randomize_arguments(struct launch *launch) {
    for (size_t i = 0; i < WORDS; i++)
        launch->arguments[i] = random_word();
}

/* Returns whether a pointer has moved. */
static bool compare_launches(uint64_t seed, bool is_variant) {
    static struct launch launches[2];
    randomize_arguments(&launches[0]);
    struct launch_values values = {(const uint8_t *)launches[0].arguments,
                                   sizeof launches[0].arguments, extents, extents};
    struct dependence dependence =
        find_launch_dependence(&program, is_variant ? &values : NULL, sites);
    bool has_moved = false;
    for (int round = 0; dependence.is_repeatable && round < 8; round++) {
        if (!is_variant)
            randomize_arguments(&launches[0]);
        launches[0].block = launches[1].block = random_below((uint32_t)extents[0]);
        bool moves = choose_arguments(&dependence, launches[0].arguments, launches[1].arguments);
        if (!run(&launches[0]) || !run(&launches[1]))
            continue;
        size_t count = launches[0].event_count;
        if (count != launches[1].event_count ||
            memcmp(launches[0].events, launches[1].events, count * sizeof(struct event)) != 0)
            fail_msg("other events with seed %lu", (unsigned long)seed);
        check_pointers(&dependence, &launches[0]);
        has_moved |= moves && count;
    }
    dependence_release(&dependence);
    return has_moved;
}

static void launches_that_agree_have_the_same_events(void **unused) {
    (void)unused;
    uint64_t seeds = seeds_or(SEEDS);
    uint64_t moved = 0;
    uint64_t moved_in_variant = 0;
    for (uint64_t seed = 1; seed <= seeds; seed++) {
        seed_random(seed);
        generate();
        moved += compare_launches(seed, false);
        moved_in_variant += compare_launches(seed, true);
    }
    RELEASE(program.operations);
    assert_true(moved > seeds / 4);
    assert_true(moved_in_variant > seeds / 8); /* Small arguments are seldom its pointers. */
}

static void start_program(void) {
    program = (struct program){.variables = KEPT_VARIABLES, LABELS, SITES, 8 * WORDS};
    guarded = (struct operation){0};
}

/* As machine code has it: the pointer at 8 goes through a loop in halves, under a guard. */
static void a_pointer_in_halves_moves(void **unused) {
    (void)unused;
    start_program();
    copy(LOWS, 32, argument(32, 8));
    copy(HIGHS, 32, argument(32, 12));
    add_operation(&program, (struct operation){OP_LABEL, .number = 1});
    guarded.guard = binary(OP_COMPUTE, 1, 0, 0);
    for (int i = 0; i < 1000; i++) {
        uint32_t step = argument(32, 16);
        uint32_t inner = binary(OP_CARRY, 1, step, LOWS);
        uint32_t low = binary(OP_ADD, 32, LOWS, step);
        uint32_t outer = binary(OP_CARRY, 1, low, constant(4));
        copy(LOWS, 32, binary(OP_ADD, 32, low, constant(4)));
        uint32_t high = binary(OP_ADD, 32, binary(OP_COMPUTE, 32, step, 0), HIGHS);
        copy(HIGHS, 32,
             binary(OP_ADD, 32, binary(OP_ADD, 32, high, i % 2 ? inner : outer),
                    i % 2 ? outer : inner));
    }
    put((struct operation){OP_STORE, .memory = MEMORY_GLOBAL, .site = 1,
                           .sources = {binary(OP_PAIR, 0, LOWS, HIGHS)}});
    put((struct operation){OP_JUMP, .number = 1});
    struct dependence dependence = find_dependence(&program, sites);
    assert_true(dependence.is_repeatable);
    assert_int_equal(sites[0].pointer, 1 + 8);
    assert_int_equal(dependence.deciding_bits.count, 20);
    assert_memory_equal(dependence.deciding_bits.items, (uint8_t[16]){0}, 16);
    dependence_release(&dependence);
    RELEASE(program.operations);
}

/* It would run out of steps if they grew with the square of the exits. */
static void many_early_exits_are_followed(void **unused) {
    (void)unused;
    start_program();
    uint32_t address = argument(64, 0);
    for (int i = 0; i < 20000; i++) {
        address = binary(OP_ADD, 0, address, constant(4));
        add_operation(&program, (struct operation){OP_JUMP, .guard = binary(OP_COMPUTE, 1, 0, 0),
                                                   .number = 1});
        put((struct operation){OP_STORE, .memory = MEMORY_GLOBAL, .site = 1, .sources = {address}});
    }
    add_operation(&program, (struct operation){OP_LABEL, .number = 1});
    struct dependence dependence = find_dependence(&program, sites);
    assert_true(dependence.is_repeatable);
    assert_int_equal(sites[0].pointer, 1);
    dependence_release(&dependence);
    RELEASE(program.operations);
}

static void jump_if(uint32_t guard, uint32_t label) {
    add_operation(&program, (struct operation){OP_JUMP, .guard = guard, .number = label});
}

/* The inner loop has two entries, so it is taken for live. */
static void what_skips_an_irreducible_loop_decides(void **unused) {
    (void)unused;
    start_program();
    uint32_t unknown = binary(OP_COMPUTE, 1, 0, 0);
    add_operation(&program, (struct operation){OP_EXIT, .guard = argument(8, 0)});
    add_operation(&program, (struct operation){OP_LABEL, .number = 1});
    add_operation(&program, (struct operation){OP_EXIT, .guard = unknown});
    put((struct operation){OP_EVENT});
    jump_if(unknown, 3);
    add_operation(&program, (struct operation){OP_LABEL, .number = 2});
    jump_if(unknown, 1);
    add_operation(&program, (struct operation){OP_LABEL, .number = 3});
    jump_if(unknown, 2);
    jump_if(0, 1);
    struct launch_values skips = {(const uint8_t[8 * WORDS]){1}, sizeof(uint64_t[WORDS]), extents,
                                  extents};
    struct dependence dependence = find_launch_dependence(&program, &skips, sites);
    assert_true(dependence.is_repeatable);
    assert_int_equal(dependence.deciding_bits.count, 1);
    dependence_release(&dependence);
    RELEASE(program.operations);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(launches_that_agree_have_the_same_events),
        cmocka_unit_test(a_pointer_in_halves_moves),
        cmocka_unit_test(many_early_exits_are_followed),
        cmocka_unit_test(what_skips_an_irreducible_loop_decides),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
