/* assemble [OPTIONS] PTXAS PTX TARGET [KERNEL...]: writes assembled.cubin and prints the registers
 * of each kernel, or prints the error and returns 1. -l asks for lines, and -L PTX
 * for that library. The other options make it a
 * program that -i ignores SIGCHLD, -r aborts at SIGCHLD, -c has closed its standard input and
 * error, or -t assembles on several threads. */
#include "recorder/code/cubin/cubin.h"
#include "recorder/code/images/assembler.h"
#include "tests/support/files.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_THREADS = 4,
};

struct task {
    struct assembly job;
    struct tool_result result;
};

static void notice_child(int signal) {
    (void)signal;
    abort();
}

static void *assemble(void *context) {
    struct task *task = context;
    task->result = assemble_ptx(&task->job);
    return NULL;
}

/* Leaves the result in `task`, and exits if the threads disagree. */
static void assemble_on_threads(struct task *task) {
    struct task copies[MOST_THREADS];
    pthread_t threads[MOST_THREADS];
    for (size_t i = 0; i < MOST_THREADS; i++) {
        copies[i] = *task;
        pthread_create(&threads[i], NULL, assemble, &copies[i]);
    }
    assemble(task);
    for (size_t i = 0; i < MOST_THREADS; i++) {
        pthread_join(threads[i], NULL);
        if (copies[i].result.size != task->result.size ||
            (task->result.size &&
             memcmp(copies[i].result.cubin, task->result.cubin, task->result.size) != 0))
            exit(2);
        free(copies[i].result.cubin);
        free(copies[i].result.error);
    }
}

static int show_result(const struct task *task, char **kernels) {
    if (!task->result.cubin) {
        puts(task->result.error);
        return 1;
    }
    struct cubin *cubin = cubin_open(task->result.cubin, task->result.size);
    for (; cubin && *kernels; kernels++)
        printf("%s %u\n", *kernels, cubin_registers(cubin, *kernels));
    cubin_close(cubin);
    write_file("assembled.cubin", task->result.cubin, task->result.size);
    return 0;
}

int main(int argc, char **argv) {
    bool given[128] = {0};
    char *library = NULL;
    for (int option; (option = getopt(argc, argv, "lirctL:")) != -1;) {
        given[option] = true;
        library = option == 'L' ? read_file(optarg, NULL) : library;
    }
    char **words = argv + optind;
    if (argc - optind < 3)
        return 2;
    char *text = read_file(words[1], NULL);
    if (given['i'] || given['r'])
        sigaction(SIGCHLD, &(struct sigaction){.sa_handler = given['i'] ? SIG_IGN : notice_child},
                  NULL);
    if (given['c']) {
        close(STDIN_FILENO);
        close(STDERR_FILENO);
    }
    struct task task = {{words[0], text, words[2], given['l'], .library = library}};
    if (given['t'])
        assemble_on_threads(&task);
    else
        assemble(&task);
    int status = show_result(&task, words + 3);
    free(task.result.cubin);
    free(task.result.error);
    free(text);
    free(library);
    return status;
}
