/* CuPy's pool calls the memory hooks of the present thread, after it has asked another of its
 * modules whether there are any. That question comes here first, where the thread gets our hook.
 *
 * All but the last two functions run with the GIL, which the recorder never takes itself. */
#include "recorder/allocators/hooks.h"
#include "recorder/allocators/libraries.h"
#include "support/message.h"
#include "support/system.h"

#include <stdatomic.h>

#define HOOKS_MODULE "cupy.cuda.memory_hook"
#define HOOK_NAME "racetape"
#define QUESTION_SIGNATURE "int (int __pyx_skip_dispatch)"

enum {
    TAKES_KEYWORDS = 3, /* METH_VARARGS and METH_KEYWORDS */
};

typedef struct object object;

struct method {
    const char *name;
    object *(*function)(object *self, object *arguments, object *keywords);
    int flags;
    const char *help;
};

/* All are in Python's stable ABI. */
static struct {
    int (*Py_IsInitialized)(void);
    int (*Py_AddPendingCall)(int (*)(void *), void *);
    void (*Py_DecRef)(object *);
    object *(*Py_BuildValue)(const char *, ...);
    void (*PyErr_Fetch)(object **, object **, object **);
    void (*PyErr_Restore)(object *, object *, object *);
    object *(*PyImport_GetModuleDict)(void);
    object *(*PyDict_GetItemString)(object *, const char *);
    int (*PyMapping_SetItemString)(object *, const char *, object *);
    object *(*PyObject_GetAttrString)(object *, const char *);
    object *(*PyObject_CallObject)(object *, object *);
    void *(*PyCapsule_GetPointer)(object *, const char *);
    object *(*PyModule_New)(const char *);
    int (*PyModule_AddFunctions)(object *, struct method *);
    void *(*PyLong_AsVoidPtr)(object *);
    void (*PyErr_Clear)(void);
} python;

static bool has_python;
static struct library pool_library;
static atomic_bool is_pending_or_done;
static int (*has_hooks)(int);
static object *find_hooks, *hook;

static uint64_t number_in(object *keywords, const char *name) {
    object *value = keywords ? python.PyDict_GetItemString(keywords, name) : NULL;
    uint64_t number = value ? (uintptr_t)python.PyLong_AsVoidPtr(value) : 0;
    python.PyErr_Clear();
    return number;
}

static object *ignore(object *self, object *arguments, object *keywords) {
    (void)self, (void)arguments, (void)keywords;
    return python.Py_BuildValue("");
}

static object *on_malloc(object *self, object *arguments, object *keywords) {
    uint64_t address = number_in(keywords, "mem_ptr");
    uint64_t size = number_in(keywords, "size");
    uint64_t rounded = number_in(keywords, "mem_size");
    if (address && size <= rounded)
        write_suballocation((struct rt_suballocation){RT_ALLOCATOR_CUPY, RT_SUB_ALLOCATE, address,
                                                      size, rounded - size});
    return ignore(self, arguments, keywords);
}

static object *on_free(object *self, object *arguments, object *keywords) {
    write_suballocation(
        (struct rt_suballocation){RT_ALLOCATOR_CUPY, RT_SUB_FREE, number_in(keywords, "mem_ptr")});
    return ignore(self, arguments, keywords);
}

static struct method methods[] = {
    {"alloc_preprocess", ignore, TAKES_KEYWORDS},
    {"alloc_postprocess", ignore, TAKES_KEYWORDS},
    {"malloc_preprocess", ignore, TAKES_KEYWORDS},
    {"malloc_postprocess", on_malloc, TAKES_KEYWORDS},
    {"free_preprocess", on_free, TAKES_KEYWORDS},
    {"free_postprocess", ignore, TAKES_KEYWORDS},
    {0},
};

/* An exception of the program's may be on its way. Restoring it drops any of ours. */
static int on_question(int skips_dispatch) {
    object *error[3] = {NULL};
    python.PyErr_Fetch(&error[0], &error[1], &error[2]);
    object *hooks = python.Py_IsInitialized() ? python.PyObject_CallObject(find_hooks, NULL) : NULL;
    if (hooks && !python.PyDict_GetItemString(hooks, HOOK_NAME))
        python.PyMapping_SetItemString(hooks, HOOK_NAME, hook);
    python.Py_DecRef(hooks);
    python.PyErr_Restore(error[0], error[1], error[2]);
    return has_hooks(skips_dispatch);
}

/* The capsule's name is the function's signature, and the pool has its address in one variable. */
static bool hook_question(object *module) {
    object *exports = python.PyObject_GetAttrString(module, "__pyx_capi__");
    object *capsule = exports ? python.PyDict_GetItemString(exports, "_has_memory_hooks") : NULL;
    void *question = capsule ? python.PyCapsule_GetPointer(capsule, QUESTION_SIGNATURE) : NULL;
    void **variable = question ? only_word_with(&pool_library, question) : NULL;
    python.Py_DecRef(exports);
    find_hooks = variable ? python.PyObject_GetAttrString(module, "get_memory_hooks") : NULL;
    hook = find_hooks ? python.PyModule_New(HOOK_NAME) : NULL;
    if (!hook || python.PyModule_AddFunctions(hook, methods) != 0)
        return false;
    int (*function)(int) = on_question;
    void *replacement = NULL;
    memcpy((void *)&has_hooks, (void *)&question, sizeof question);
    memcpy((void *)&replacement, (void *)&function, sizeof replacement);
    return replace_word(&pool_library, variable, replacement);
}

/* While CuPy is being imported, it may be too early. */
static int install(void *unused) {
    (void)unused;
    object *module = python.PyDict_GetItemString(python.PyImport_GetModuleDict(), HOOKS_MODULE);
    bool is_followed = module && hook_question(module);
    python.PyErr_Clear();
    if (is_followed)
        write_followed(RT_ALLOCATOR_CUPY);
    is_pending_or_done = is_followed;
    return 0;
}

#define FIND(name) find_symbol(#name, (void *)&python.name)

static bool find_symbol(const char *name, void *pointer) {
    void *symbol = dlsym(RTLD_DEFAULT, name);
    memcpy(pointer, (void *)&symbol, sizeof symbol);
    return symbol != NULL;
}

void find_python_for_cupy(void) {
    has_python = FIND(Py_IsInitialized) && FIND(Py_AddPendingCall) && FIND(Py_DecRef) &&
                 FIND(Py_BuildValue) && FIND(PyErr_Fetch) && FIND(PyErr_Restore) &&
                 FIND(PyImport_GetModuleDict) && FIND(PyDict_GetItemString) &&
                 FIND(PyMapping_SetItemString) && FIND(PyObject_GetAttrString) &&
                 FIND(PyObject_CallObject) && FIND(PyCapsule_GetPointer) && FIND(PyModule_New) &&
                 FIND(PyModule_AddFunctions) && FIND(PyLong_AsVoidPtr) && FIND(PyErr_Clear);
}

/* The main thread makes the call when it next runs bytecode. */
void follow_cupy(void) {
    static struct library_search search = {"*/cupy/cuda/memory.cpython-*.so"};
    if (!has_python || is_pending_or_done)
        return;
    pool_library = find_library(&search);
    if (!pool_library.segments || !python.Py_IsInitialized())
        return;
    is_pending_or_done = true;
    if (python.Py_AddPendingCall(install, NULL) != 0)
        is_pending_or_done = false;
}
