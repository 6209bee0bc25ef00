#include "recorder/python/cpython.h"

#include "recorder/python/line_tables.h"
#include "support/message.h"
#include "support/system.h"

#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    NEXT_THREAD = 8,
    MAX_STEPS = 1024, /* Another thread's frames may seem to form a loop. */
    MAX_FIELDS_BYTES = 256,
    MAX_TEXT_LENGTH = 4096,
    MAX_TABLE_BYTES = 16 << 20,
    HASHED_BYTES = 64,
    REFERENCE_TAGS = 3,
    FIRST_HIDDEN_OWNER = 3, /* Of the frames that only lead back to C. */
    KIND_MASK = 7,
    IS_COMPACT = 8,
    IS_ASCII = 16,
};

/* The offsets of fields, which stay the same within a minor version. Those of objects count from
 * the end of the header that all objects have. */
struct layout {
    const char *version;
    bool is_free_threaded;
    struct {
        uint8_t frame;
        bool has_c_frame; /* Then `frame` points to one, which has the frame at `in_c_frame`. */
        uint8_t in_c_frame;
    } thread;
    struct {
        uint8_t previous, code, position, owner, bytecode_index;
    } frame;
    struct {
        uint8_t first_line, file, name, line_table, bytecode; /* Without bytecode, as in 3.10. */
        uint8_t bytecodes; /* The array of each thread's own copy, if threads have one. */
    } code;
    struct {
        uint8_t kind_shift, ascii, other;
    } text;
};

enum {
    OBJECT_BYTES = 16,
    FREE_THREADED_OBJECT_BYTES = 32,
    SIZE_IN_OBJECT = 0, /* Of a str or bytes. */
    STATE_IN_TEXT = 16,
    DATA_IN_BYTES = 16,
};

static const struct layout layouts[] = {
    {"3.10.", false, {24}, {24, 32, 96}, {24, 88, 96, 104}, {2, 32, 56}},
    {"3.11.", false, {56, true, 8}, {48, 32, 56}, {56, 96, 112, 120, 168}, {2, 32, 56}},
    {"3.12.", false, {56, true, 0}, {8, 0, 56, 70}, {52, 96, 112, 120, 176}, {2, 24, 40}},
    {"3.13.", false, {72}, {8, 0, 56, 70}, {52, 96, 112, 120, 184}, {2, 24, 40}},
    {"3.13.", true, {72}, {8, 0, 56, 70}, {52, 96, 112, 120, 184}, {2, 24, 40}},
    {"3.14.", false, {72}, {8, 0, 56, 74}, {52, 96, 112, 120, 192}, {2, 24, 40}},
    {"3.14.", true, {72}, {8, 0, 56, 78, 72}, {52, 96, 112, 120, 200, 192}, {8, 24, 40}},
};

/* Constant after find_cpython. The functions only load a variable. */
static const struct layout *layout;
static size_t header_bytes;
static struct {
    int (*is_running)(void);
    const char *(*own_thread)(void);
    const void *(*main_interpreter)(void);
    const void *(*first_thread)(const void *interpreter);
    const void *code_type, *text_type, *bytes_type;
} python;

static bool find_symbol(const char *name, void *pointer) {
    void *symbol = dlsym(RTLD_DEFAULT, name);
    memcpy(pointer, &symbol, sizeof symbol);
    return symbol != NULL;
}

/* An alpha or beta may have other offsets. Only a build with Py_TRACE_REFS has the last symbol. */
bool find_cpython(void) {
    const char *(*version_of)(void) = NULL;
    void *tracing = NULL;
    if (sizeof(void *) != sizeof(uint64_t) || !find_symbol("Py_GetVersion", (void *)&version_of) ||
        !find_symbol("Py_IsInitialized", (void *)&python.is_running) ||
        !find_symbol("PyGILState_GetThisThreadState", (void *)&python.own_thread) ||
        !find_symbol("PyInterpreterState_Main", (void *)&python.main_interpreter) ||
        !find_symbol("PyInterpreterState_ThreadHead", (void *)&python.first_thread) ||
        !find_symbol("PyCode_Type", (void *)&python.code_type) ||
        !find_symbol("PyUnicode_Type", (void *)&python.text_type) ||
        !find_symbol("PyBytes_Type", (void *)&python.bytes_type) ||
        find_symbol("PyModule_Create2TraceRefs", (void *)&tracing))
        return false;
    const char *version = version_of();
    bool is_released = strcspn(version, "ab") >= strcspn(version, " ");
    bool is_free_threaded = strstr(version, "free-threading build");
    for (const struct layout *each = layouts; each < layouts + COUNT_OF(layouts); each++)
        if (is_released && strncmp(version, each->version, strlen(each->version)) == 0 &&
            each->is_free_threaded == is_free_threaded)
            layout = each;
    header_bytes = is_free_threaded ? FREE_THREADED_OBJECT_BYTES : OBJECT_BYTES;
    return layout != NULL;
}

/* The bytes at an address, or NULL. Foreign ones are copied into the buffer. */
static const char *view(bool is_foreign, const char *address, size_t size, void *buffer) {
    if (!is_foreign || !address)
        return address;
    struct iovec to = {buffer, size};
    struct iovec from = {(void *)address, size};
    return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == (ssize_t)size ? buffer : NULL;
}

static const char *pointer_at(const char *field) {
    const char *pointer = NULL;
    memcpy(&pointer, field, sizeof pointer);
    return pointer;
}

static uint64_t word_at(const char *field) {
    return (uintptr_t)pointer_at(field);
}

static uint32_t int_at(const char *field) {
    uint32_t number = 0;
    memcpy(&number, field, sizeof number);
    return number;
}

static const char *load_pointer(bool is_foreign, const char *base, size_t offset) {
    const char *buffer = NULL;
    const char *field = base ? view(is_foreign, base + offset, sizeof buffer, &buffer) : NULL;
    return field ? pointer_at(field) : NULL;
}

/* So many bytes after the header of an object, or NULL unless it has that type. */
static const char *fields_of(bool is_foreign, const char *object, const void *type, size_t size,
                             char buffer[MAX_FIELDS_BYTES]) {
    const char *header = view(is_foreign, object, header_bytes + size, buffer);
    return header && pointer_at(header + header_bytes - sizeof type) == type ? header + header_bytes
                                                                             : NULL;
}

static const char *fields_of_code(const struct frame_walk *walk, char buffer[MAX_FIELDS_BYTES]) {
    return fields_of(walk->is_foreign, walk->code, python.code_type,
                     layout->code.line_table + sizeof(void *), buffer);
}

struct text {
    const char *characters; /* NULL if it is no plain str. */
    size_t length, width;
};

static struct text find_text(bool is_foreign, const char *object) {
    char buffer[MAX_FIELDS_BYTES];
    const char *fields =
        fields_of(is_foreign, object, python.text_type, STATE_IN_TEXT + sizeof(uint32_t), buffer);
    uint32_t state = fields ? int_at(fields + STATE_IN_TEXT) >> layout->text.kind_shift : 0;
    if (!(state & IS_COMPACT) || word_at(fields + SIZE_IN_OBJECT) > MAX_TEXT_LENGTH ||
        (state & KIND_MASK) > sizeof(wchar_t))
        return (struct text){0};
    return (struct text){object + header_bytes +
                             (state & IS_ASCII ? layout->text.ascii : layout->text.other),
                         word_at(fields + SIZE_IN_OBJECT), state & KIND_MASK};
}

/* Paths differ most at their ends. */
static uint64_t hash_file(bool is_foreign, const char *object) {
    struct text text = find_text(is_foreign, object);
    size_t all = text.length * text.width;
    size_t size = all < HASHED_BYTES ? all : HASHED_BYTES;
    char buffer[HASHED_BYTES];
    const char *end = size ? view(is_foreign, text.characters + all - size, size, buffer) : NULL;
    return end ? XXH3_64bits(end, size) : 0;
}

static struct frame_walk begin_walk(bool is_foreign, const char *thread) {
    const char *frame = load_pointer(is_foreign, thread, layout->thread.frame);
    if (layout->thread.has_c_frame)
        frame = load_pointer(is_foreign, frame, layout->thread.in_c_frame);
    return (struct frame_walk){is_foreign, frame};
}

struct frame_walk walk_own_frames(void) {
    return begin_walk(false, python.is_running() ? python.own_thread() : NULL);
}

struct frame_walk walk_frames_of(const void *thread) {
    return begin_walk(true, python.is_running() ? thread : NULL);
}

const void *next_python_thread(const void *thread) {
    if (thread)
        return load_pointer(true, thread, NEXT_THREAD);
    return python.is_running() ? python.first_thread(python.main_interpreter()) : NULL;
}

bool is_own_python_thread(const void *thread) {
    return thread == python.own_thread();
}

/* Returns whether it is a frame that a traceback would show. */
static bool take_frame(struct frame_walk *walk) {
    char buffer[MAX_FIELDS_BYTES];
    size_t size =
        layout->frame.owner ? layout->frame.owner + 1U : layout->frame.position + sizeof(void *);
    const char *frame = view(walk->is_foreign, walk->frame = walk->next, size, buffer);
    walk->next = frame ? pointer_at(frame + layout->frame.previous) : NULL;
    if (!frame || (layout->frame.owner && frame[layout->frame.owner] >= FIRST_HIDDEN_OWNER))
        return false;
    walk->code = pointer_at(frame + layout->frame.code);
    if ((uintptr_t)walk->code & REFERENCE_TAGS)
        walk->code -= (uintptr_t)walk->code & REFERENCE_TAGS;
    walk->position = layout->code.bytecode ? word_at(frame + layout->frame.position)
                                           : int_at(frame + layout->frame.position);
    return true;
}

/* Code is freed, as that of a module is once it has run, and other code gets all its addresses.
 * So the key also has the name of the file. */
bool next_frame(struct frame_walk *walk) {
    while (walk->next && walk->steps++ < MAX_STEPS) {
        char buffer[MAX_FIELDS_BYTES];
        const char *code = take_frame(walk) ? fields_of_code(walk, buffer) : NULL;
        if (!code)
            continue;
        const char *file = pointer_at(code + layout->code.file);
        if (file != walk->file)
            walk->file_hash = hash_file(walk->is_foreign, walk->file = file);
        const uint64_t parts[] = {(uintptr_t)walk->code,
                                  walk->position,
                                  walk->file_hash,
                                  int_at(code + layout->code.first_line),
                                  word_at(code + layout->code.name),
                                  word_at(code + layout->code.line_table)};
        walk->key = XXH3_64bits(parts, sizeof parts);
        return true;
    }
    return false;
}

static wchar_t *copy_text(bool is_foreign, const char *object) {
    struct text text = find_text(is_foreign, object);
    wchar_t *copy = text.characters ? calloc(text.length + 1, sizeof *copy) : NULL;
    const char *from =
        copy ? view(is_foreign, text.characters, text.length * text.width, copy) : NULL;
    if (!from) {
        free(copy);
        return NULL;
    }
    /* From the end, since they may lie in the copy already. The machine is little-endian. */
    for (size_t i = text.length; i-- > 0;) {
        wchar_t character = 0;
        memcpy(&character, from + i * text.width, text.width);
        copy[i] = character;
    }
    return copy;
}

/* Another thread may replace the array of copies, so it is foreign even to its own frame. */
static uint64_t offset_in_bytecode(const struct frame_walk *walk) {
    if (!layout->code.bytecode)
        return walk->position * 2;
    const char *start = walk->code + header_bytes + layout->code.bytecode;
    uint32_t index = layout->code.bytecodes
                         ? (uint32_t)(uintptr_t)load_pointer(walk->is_foreign, walk->frame,
                                                             layout->frame.bytecode_index)
                         : 0;
    if (index)
        start = load_pointer(true,
                             load_pointer(true, walk->code, header_bytes + layout->code.bytecodes),
                             (index + (size_t)1) * sizeof(void *));
    return walk->position - (uintptr_t)start;
}

static uint64_t find_line(const struct frame_walk *walk, const char *code) {
    const char *object = pointer_at(code + layout->code.line_table);
    char buffer[MAX_FIELDS_BYTES];
    const char *fields =
        fields_of(walk->is_foreign, object, python.bytes_type, sizeof(uint64_t), buffer);
    uint64_t size = fields ? word_at(fields + SIZE_IN_OBJECT) : 0;
    void *copy = size && size <= MAX_TABLE_BYTES ? malloc(size) : NULL;
    const void *table =
        copy ? view(walk->is_foreign, object + header_bytes + DATA_IN_BYTES, size, copy) : NULL;
    line_finder *find = layout->code.bytecode ? line_in_locations : line_in_pairs;
    int64_t line = table ? find(table, size, (int32_t)int_at(code + layout->code.first_line),
                                offset_in_bytecode(walk))
                         : 0;
    free(copy);
    return line > 0 ? (uint64_t)line : 0;
}

struct python_place read_place(const struct frame_walk *walk) {
    char buffer[MAX_FIELDS_BYTES];
    const char *code = fields_of_code(walk, buffer);
    if (!code)
        return (struct python_place){0};
    return (struct python_place){copy_text(walk->is_foreign, pointer_at(code + layout->code.file)),
                                 copy_text(walk->is_foreign, pointer_at(code + layout->code.name)),
                                 find_line(walk, code)};
}
