/* The entry point that NVTX calls in each library that has a copy of it. A toolkit may lack NVTX's
 * headers, so the little that is needed of its stable binary interface is declared here. */
#include "recorder/intercept/nvtx/open_ranges.h"
#include "support/message.h"
#include "support/text.h"

#include <stdlib.h>

enum {
    CALLBACKS_EXPORT = 1,
    CORE_MODULE = 1,
    DOMAINS_MODULE = 5,
    NARROW_TEXT = 1,
    WIDE_TEXT = 2,
    REGISTERED_TEXT = 3,
};

typedef void (*any_function)(void);

struct callbacks_export {
    size_t size;
    int (*find_table)(int module, any_function ***table, unsigned *count);
};

struct event_attributes {
    uint64_t others[4];
    int32_t text_kind;
    const void *text;
};

int InitializeInjectionNvtx2(const void *(*find_export)(uint32_t id));

/* A registered string is an interned one. The caller frees `*copy`. */
static const char *name_of(const struct event_attributes *event, char **copy) {
    int kind = event ? event->text_kind : 0;
    *copy = kind == WIDE_TEXT ? narrow(event->text) : NULL;
    return kind == NARROW_TEXT || kind == REGISTERED_TEXT ? event->text : *copy;
}

static int push_in_domain(const char *domain, const struct event_attributes *event) {
    char *copy = NULL;
    int level = push_range(domain, name_of(event, &copy));
    free(copy);
    return level;
}

static int push_event(const struct event_attributes *event) {
    return push_in_domain(NULL, event);
}

static int push_narrow(const char *name) {
    return push_range(NULL, name);
}

static int push_wide(const wchar_t *name) {
    return push_event(&(struct event_attributes){.text_kind = WIDE_TEXT, .text = name});
}

static int pop(void) {
    return pop_range(NULL);
}

static uint64_t start_in_domain(const char *domain, const struct event_attributes *event) {
    char *copy = NULL;
    uint64_t id = start_range(domain, name_of(event, &copy));
    free(copy);
    return id;
}

static uint64_t start_event(const struct event_attributes *event) {
    return start_in_domain(NULL, event);
}

static uint64_t start_narrow(const char *name) {
    return start_range(NULL, name);
}

static uint64_t start_wide(const wchar_t *name) {
    return start_event(&(struct event_attributes){.text_kind = WIDE_TEXT, .text = name});
}

static void end_in_domain(const char *domain, uint64_t id) {
    (void)domain;
    end_range(id);
}

static const char *intern_wide(const wchar_t *name) {
    char *copy = narrow(name);
    const char *interned = intern_name(copy);
    free(copy);
    return interned;
}

static const char *register_narrow(const char *domain, const char *name) {
    (void)domain;
    return intern_name(name);
}

static const char *register_wide(const char *domain, const wchar_t *name) {
    (void)domain;
    return intern_wide(name);
}

static const struct hook {
    int module;
    unsigned index;
    any_function function;
} hooks[] = {
    {CORE_MODULE, 4, (any_function)start_event},         /* nvtxRangeStartEx */
    {CORE_MODULE, 5, (any_function)start_narrow},        /* nvtxRangeStartA */
    {CORE_MODULE, 6, (any_function)start_wide},          /* nvtxRangeStartW */
    {CORE_MODULE, 7, (any_function)end_range},           /* nvtxRangeEnd */
    {CORE_MODULE, 8, (any_function)push_event},          /* nvtxRangePushEx */
    {CORE_MODULE, 9, (any_function)push_narrow},         /* nvtxRangePushA */
    {CORE_MODULE, 10, (any_function)push_wide},          /* nvtxRangePushW */
    {CORE_MODULE, 11, (any_function)pop},                /* nvtxRangePop */
    {DOMAINS_MODULE, 2, (any_function)start_in_domain},  /* nvtxDomainRangeStartEx */
    {DOMAINS_MODULE, 3, (any_function)end_in_domain},    /* nvtxDomainRangeEnd */
    {DOMAINS_MODULE, 4, (any_function)push_in_domain},   /* nvtxDomainRangePushEx */
    {DOMAINS_MODULE, 5, (any_function)pop_range},        /* nvtxDomainRangePop */
    {DOMAINS_MODULE, 10, (any_function)register_narrow}, /* nvtxDomainRegisterStringA */
    {DOMAINS_MODULE, 11, (any_function)register_wide},   /* nvtxDomainRegisterStringW */
    {DOMAINS_MODULE, 12, (any_function)intern_name},     /* nvtxDomainCreateA */
    {DOMAINS_MODULE, 13, (any_function)intern_wide},     /* nvtxDomainCreateW */
};

int InitializeInjectionNvtx2(const void *(*find_export)(uint32_t id)) {
    const struct callbacks_export *callbacks = find_export(CALLBACKS_EXPORT);
    for (size_t i = 0; callbacks && i < COUNT_OF(hooks); i++) {
        any_function **table = NULL;
        unsigned count = 0;
        if (callbacks->find_table(hooks[i].module, &table, &count) && hooks[i].index < count)
            *table[hooks[i].index] = hooks[i].function;
    }
    return callbacks != NULL;
}
