#include "recorder/engines/handles.h"

bool handles_add(struct handles *handles, const void *handle, void *item) {
    pthread_mutex_lock(&handles->lock);
    bool is_added = map_try_put_item(&handles->map, (uintptr_t)handle, item);
    pthread_mutex_unlock(&handles->lock);
    return is_added;
}

void *handles_find(struct handles *handles, const void *handle) {
    pthread_mutex_lock(&handles->lock);
    void *item = map_get_item(&handles->map, (uintptr_t)handle);
    pthread_mutex_unlock(&handles->lock);
    return item;
}

void *handles_take(struct handles *handles, const void *handle) {
    pthread_mutex_lock(&handles->lock);
    void *item = map_get_item(&handles->map, (uintptr_t)handle);
    map_remove(&handles->map, (uintptr_t)handle);
    pthread_mutex_unlock(&handles->lock);
    return item;
}

void handles_visit(struct handles *handles, void (*visit)(void *item, void *context),
                   void *context) {
    pthread_mutex_lock(&handles->lock);
    size_t cursor = 0;
    for (void *item; (item = map_next_item(&handles->map, &cursor));)
        visit(item, context);
    pthread_mutex_unlock(&handles->lock);
}
