#include "recorder/inject/switching.h"

#include "recorder/inject/gate.h"
#include "recorder/inject/patching.h"
#include "support/system.h"

/* Switching, and waiting in vain for it, is paid from an allowance that grows with time. */
#define ALLOWED_SHARE 0.2
#define FIRST_ALLOWANCE_SECONDS 0.5
#define LARGEST_ALLOWANCE_SECONDS 2.0

/* Recorded launches take long, but send packets. So may a kernel that waits for ever. */
static const struct patience no_patience = {0.001, 0.001};
static const struct patience short_patience = {2, 30};
static const struct patience long_patience = {10, 60};

static atomic_bool has_stopped;
static pthread_mutex_t allowance_lock = PTHREAD_MUTEX_INITIALIZER; /* Guards the next two. */
static double allowance = FIRST_ALLOWANCE_SECONDS;
static double counted_at;
static _Thread_local double switch_began_at;

/* Tells whether some is left. */
static bool spend(double seconds) {
    pthread_mutex_lock(&allowance_lock);
    double now = seconds_now();
    allowance += counted_at > 0 ? ALLOWED_SHARE * (now - counted_at) : 0;
    allowance = allowance < LARGEST_ALLOWANCE_SECONDS ? allowance : LARGEST_ALLOWANCE_SECONDS;
    allowance -= seconds;
    counted_at = now;
    bool is_left = allowance > 0;
    pthread_mutex_unlock(&allowance_lock);
    return is_left;
}

/* A wait that succeeds is free, since the GPU works meanwhile. */
static bool begin_switch(struct context *context, struct patience patience) {
    double start = seconds_now();
    bool has_begun = gate_close(context, patience);
    switch_began_at = seconds_now();
    if (!has_begun)
        spend(2 * (switch_began_at - start));
    return has_begun;
}

bool begin_optional_switch(struct context *context) {
    return spend(0) && begin_switch(context, short_patience);
}

bool begin_switch_if_idle(struct context *context) {
    return begin_switch(context, no_patience);
}

void end_switch(void) {
    gate_open();
    spend(seconds_now() - switch_began_at);
}

void stop_switching(void) {
    has_stopped = true;
}

static bool may_switch(const struct module *module) {
    return !module->plan && module->is_wanted && !module->is_in_graph && !has_stopped;
}

void rest_module(struct module *module, enum rt_omission reason) {
    struct context *context = module->context;
    if (module->rest || !may_switch(module) || context->is_restless ||
        !begin_optional_switch(context))
        return;
    if (!module->rest && may_switch(module) && unpatch_module(module->handle)) {
        module->rest = reason;
        context->resting++;
    }
    end_switch();
}

/* Kernels that have once outlasted the patience will do so again. */
static bool begin_waking(struct context *context) {
    if (is_capturing() || has_stopped)
        return false;
    if (context->is_restless)
        return begin_optional_switch(context);
    if (begin_switch(context, long_patience))
        return true;
    context->is_restless = true;
    return false;
}

static void patch_again(void *item, void *context) {
    struct module *module = item;
    if (module->context != context || !module->rest || !may_switch(module))
        return;
    module->context->resting--;
    if (patch_module(module->handle, module->code.cubin))
        module->rest = RT_RECORDED;
    else
        module->is_wanted = false;
}

/* Another thread may close the gate again before this one is back through it. */
void wake_module(struct module *module) {
    while (module->rest && may_switch(module) && begin_waking(module->context)) {
        patch_again(module, module->context);
        end_switch();
    }
}

void wake_modules(struct context *context) {
    while (context->resting && begin_waking(context)) {
        visit_modules(patch_again, context);
        context->resting = 0; /* Some may be unloaded, or in a graph. */
        end_switch();
    }
}
