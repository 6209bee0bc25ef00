#include "recorder/engines/handles.h"

#include <search.h>
#include <string.h>

static int compare_handles(const void *left, const void *right) {
    return memcmp(left, right, sizeof(void *));
}

bool handles_add(struct handles *handles, void *item) {
    pthread_mutex_lock(&handles->lock);
    bool added = tsearch(item, &handles->tree, compare_handles) != NULL;
    pthread_mutex_unlock(&handles->lock);
    return added;
}

static void *look_up(struct handles *handles, const void *handle, bool removing) {
    pthread_mutex_lock(&handles->lock);
    void **found = tfind(&handle, &handles->tree, compare_handles);
    void *item = found ? *found : NULL;
    if (item && removing)
        tdelete(item, &handles->tree, compare_handles);
    pthread_mutex_unlock(&handles->lock);
    return item;
}

void *handles_find(struct handles *handles, const void *handle) {
    return look_up(handles, handle, false);
}

void *handles_take(struct handles *handles, const void *handle) {
    return look_up(handles, handle, true);
}

struct visitor {
    void (*visit)(void *item, void *context);
    void *context;
};

static void visit_node(const void *node, VISIT which, void *closure) {
    const struct visitor *visitor = closure;
    if (which == postorder || which == leaf)
        visitor->visit(*(void *const *)node, visitor->context);
}

void handles_visit(struct handles *handles, void (*visit)(void *item, void *context),
                   void *context) {
    pthread_mutex_lock(&handles->lock);
    twalk_r(handles->tree, visit_node, &(struct visitor){visit, context});
    pthread_mutex_unlock(&handles->lock);
}
