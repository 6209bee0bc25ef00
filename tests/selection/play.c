/* Stands in for the recorder in a program that `racetape record` starts. Each argument is a step:
 *   NAME                  a launch. Prints R if it is recorded, or else the initial of the reason.
 *   wanted:NAME           prints y or n.
 *   profiler:on or :off
 *   push:NAME and so on   see annotations.h.
 *   concurrent:NAME       four threads launch at once. Prints how many launches were recorded.
 *   fill:                 writes to the trace until it is full.
 *   show:                 prints struct selection.
 *   thread:N              later steps run on thread N, from 1, or on the main thread for 0.
 *   quit:                 the present thread ends, and the main one goes on.
 * As with CUDA, the selection starts only when it is first needed. */
#include "recorder/config/budget/budget.h"
#include "recorder/config/selection/selection.h"
#include "recorder/config/settings.h"
#include "recorder/output/output.h"
#include "tests/selection/annotations.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    THREADS = 4,
    THREAD_LAUNCHES = 25000,
    MOST_RECORDS = 1 << 22,
};

static const uint64_t ones[3] = {1, 1, 1};
static atomic_uint concurrently_recorded;

static struct player {
    pthread_t thread;
    sem_t turn;
    char *step; /* NULL to end. */
} players[THREADS];

static void start_selection(void) {
    if (!selection_start())
        exit(1);
}

static enum rt_omission choose(const char *name) {
    enum rt_omission omission = choose_launch(find_named_kernel(name), output_is_full());
    return omission || budget_admits(name, ones, ones, false, &(struct admission){0})
               ? omission
               : RT_OMITTED_BY_BUDGET;
}

static void *launch_many(void *name) {
    for (unsigned i = 0; i < THREAD_LAUNCHES; i++)
        concurrently_recorded += choose(name) == RT_RECORDED;
    return NULL;
}

static void launch_concurrently(char *name) {
    pthread_t threads[THREADS];
    for (unsigned i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, launch_many, name);
    for (unsigned i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("%u", atomic_exchange(&concurrently_recorded, 0));
}

static void fill_trace(void) {
    output_open(getenv(TRACE_VARIABLE));
    uint64_t noise = 1;
    for (unsigned i = 0; i < MOST_RECORDS && !output_is_full(); i++) {
        noise = noise * UINT64_C(6364136223846793005) + 1;
        output_record(&(struct rt_record){RT_RECORD_LAUNCH_FAILED, .launch_failed = {noise}});
    }
    output_close();
}

static void play(char *step) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const char *call = strsep(&step, ":");
    if (step && annotate(call, step))
        return;
    pthread_once(&once, start_selection);
    if (!step)
        putchar("Rncrbs"[choose(call)]);
    else if (strcmp(call, "wanted") == 0)
        putchar(is_kernel_wanted(step) ? 'y' : 'n');
    else if (strcmp(call, "profiler") == 0)
        profiler_switched(strcmp(step, "on") == 0);
    else if (strcmp(call, "concurrent") == 0)
        launch_concurrently(step);
    else if (strcmp(call, "fill") == 0)
        fill_trace();
    else if (strcmp(call, "show") == 0)
        printf("%d %u %d", selection()->omits_launches, selection()->block_step,
               selection()->only_space);
    else
        exit(77); /* There is no NVTX. */
}

static void *serve(void *argument) {
    struct player *player = argument;
    while (sem_wait(&player->turn) == 0 && player->step) {
        play(player->step);
        sem_post(&players[0].turn);
    }
    return NULL;
}

static void hand_over(struct player *player, char *step) {
    player->step = step;
    sem_post(&player->turn);
    if (step)
        sem_wait(&players[0].turn);
    else
        pthread_join(player->thread, NULL);
}

int main(int argc, char **argv) {
    for (unsigned i = 0; i < THREADS; i++) {
        sem_init(&players[i].turn, 0, 0);
        if (i)
            pthread_create(&players[i].thread, NULL, serve, &players[i]);
    }
    struct player *player = players;
    for (int i = 1; i < argc; i++) {
        if (strncmp(argv[i], "thread:", strlen("thread:")) == 0) {
            player = &players[strtoul(argv[i] + strlen("thread:"), NULL, 10) % THREADS];
        } else if (strcmp(argv[i], "quit:") == 0) {
            hand_over(player, NULL);
            player = players;
        } else if (player == players) {
            play(argv[i]);
        } else {
            hand_over(player, argv[i]);
        }
    }
    return 0;
}
