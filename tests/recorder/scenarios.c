#include "tests/recorder/scenarios.h"

#include "recorder/intercept/shutdown.h"
#include "support/message.h"
#include "support/system.h"
#include "tests/recorder/mock_program.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    THREADS = 16,
    LAUNCHES = 20, /* These two for each thread. */
    FORKS = 500,
    CHILD_STATUS = 42,
};

static void run_threads(size_t count, void *(*run)(void *)) {
    pthread_t threads[THREADS];
    for (size_t i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, run, NULL) != 0)
            abort();
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static void *keep_launching(void *unused) {
    for (int i = 0; i < LAUNCHES; i++)
        launch("a");
    return unused;
}

/* Together they send more than the smallest pool holds. */
static void launch_from_threads(void) {
    mock_function("a");
    run_threads(THREADS, keep_launching);
}

static void *create_other_context(void *unused) {
    create_context((CUcontext)&module_files);
    return unused;
}

static void load_beside_new_context(void) {
    pthread_t other;
    pthread_create(&other, NULL, create_other_context, NULL);
    load_module();
    pthread_join(other, NULL);
}

static void *keep_forking(void *unused) {
    for (int i = 0; i < FORKS; i++) {
        int status = 0;
        pid_t child = fork();
        if (child == 0) {
            call("cuMemcpyAtoD", NULL);
            exit(CHILD_STATUS);
        }
        if (waitpid(child, &status, 0) != child || WEXITSTATUS(status) != CHILD_STATUS)
            abort();
    }
    return unused;
}

static void fork_from_threads(void) {
    fflush(stdout);
    run_threads(4, keep_forking);
}

/* The last half second may be lost. */
static void await_flush(void) {
    fflush(stdout);
    sleep(2);
}

static void leave_at_once(void) {
    await_flush();
    _exit(0);
}

static void exec_self(void) {
    await_flush();
    execl("/proc/self/exe", "play_launches", module_files.image, module_files.cubin, "b", NULL);
    abort();
}

static void reset(void) {
    destroy_context();
    create_context(MOCK_CONTEXT);
    load_module();
}

static void reload(void) {
    unload_module();
    load_module();
}

static void *reset_in_shutdown(void *unused) {
    while (!has_shut_down())
        sleep_microseconds(1000);
    destroy_context();
    return unused;
}

static void reset_during_exit(void) {
    pthread_t other;
    pthread_create(&other, NULL, reset_in_shutdown, NULL);
    pthread_detach(other);
}

static void *load_while_cancelled(void *unused) {
    pthread_cancel(pthread_self());
    call("cuModuleLoad", (const void *[]){NULL, module_files.image});
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    puts("returned");
    return unused;
}

static void cancel_thread(void) {
    run_threads(1, load_while_cancelled);
}

static void exit_in_handler(void) {
    await_flush();
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = exit}, NULL);
    mock_interrupt_write(SIGUSR1);
}

static void exhaust_memory(void) {
    mock.lacks_memory = true;
}

/* A sound packet, and then one of no length. */
static void overwrite_pool(void) {
    const uint64_t words[2 * RING_ALIGN_WORDS] = {rt_pack(RT_PACKET_HEADER_WORDS, RT_PACKET_WORDS)};
    publish(words, COUNT_OF(words));
}

bool run_scenario(const char *name) {
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {
        {"threads", launch_from_threads},
        {"second_context", load_beside_new_context},
        {"forks", fork_from_threads},
        {"_exit", leave_at_once},
        {"exec", exec_self},
        {"reset", reset},
        {"reload", reload},
        {"reset_during_exit", reset_during_exit},
        {"cancel", cancel_thread},
        {"exit_in_handler", exit_in_handler},
        {"exhaust", exhaust_memory},
        {"overwrite", overwrite_pool},
    };
    for (size_t i = 0; i < COUNT_OF(scenarios); i++) {
        if (strcmp(name, scenarios[i].name) == 0) {
            scenarios[i].run();
            return true;
        }
    }
    return false;
}
