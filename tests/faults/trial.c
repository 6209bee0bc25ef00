#include "tests/faults/trial.h"

#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PATIENCE_SECONDS = 60,
    EXIT_HARD_ERROR = 99,
};

int racetape_main(int argc, char **argv) __asm__("__real_main");

static void must(bool holds, const char *what) {
    if (!holds)
        err(EXIT_HARD_ERROR, "%s", what);
}

/* Closes the file. */
static struct content take_content(int file) {
    struct stat info = {0};
    must(fstat(file, &info) == 0, "fstat");
    struct content content = {zeroed((size_t)info.st_size + 1, 1), (size_t)info.st_size};
    must(pread(file, content.bytes, content.size, 0) == info.st_size, "pread");
    close(file);
    return content;
}

static int is_file(const struct dirent *entry) {
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

struct folder read_folder(void) {
    struct folder folder = {0};
    struct dirent **entries = NULL;
    int count = scandir(".", &entries, is_file, alphasort);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        PUSH(folder.files) =
            (struct file){format_text("%s", name), take_content(open(name, O_RDONLY))};
        free(entries[i]);
    }
    free(entries);
    return folder;
}

void folder_release(struct folder *folder) {
    FOR_EACH (file, folder->files) {
        free(file->name);
        discard(file->content.bytes);
    }
    RELEASE(folder->files);
}

static void write_folder(const struct folder *folder) {
    struct folder old = read_folder();
    FOR_EACH (file, old.files)
        must(unlink(file->name) == 0, file->name);
    folder_release(&old);
    FOR_EACH (file, folder->files) {
        FILE *out = fopen(file->name, "w");
        must(out && fwrite(file->content.bytes, 1, file->content.size, out) == file->content.size &&
                 fclose(out) == 0,
             file->name);
    }
}

static _Noreturn void be_racetape(char **argv, struct fault fault) {
    int argc = 0;
    while (argv[argc])
        argc++;
    alarm(PATIENCE_SECONDS);
    expose_standard_output();
    arm_fault(fault);
    int status = racetape_main(argc, argv);
    disarm_fault();
    exit(status); /* Here LeakSanitizer has its say. */
}

struct trial run_trial(const struct folder *before, char **argv, struct fault fault) {
    write_folder(before);
    int out = memfd_create("out", 0);
    int errors = memfd_create("err", 0);
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        must(dup2(out, STDOUT_FILENO) >= 0 && dup2(errors, STDERR_FILENO) >= 0, "dup2");
        be_racetape(argv, fault);
    }
    int status = 0;
    must(child > 0 && waitpid(child, &status, 0) == child, "fork");
    return (struct trial){WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                          disarm_fault(), take_content(out), take_content(errors), read_folder()};
}

void trial_release(struct trial *trial) {
    discard(trial->out.bytes);
    discard(trial->err.bytes);
    folder_release(&trial->folder);
}
