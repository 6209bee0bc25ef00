#include "recorder/output/threads.h"

#include "recorder/output/output.h"
#include "support/system.h"
#include "support/text.h"

#include <string.h>
#include <sys/prctl.h>

_Thread_local struct thread_state this_thread;

bool start_thread(pthread_t *thread, void *(*run)(void *), void *argument) {
    int error = start_thread_without_signals(thread, run, argument);
    if (error)
        recording_failed("cannot start a thread: %s", strerror(error));
    return !error;
}

bool is_autograd_thread(void) {
    static _Thread_local struct { bool is_known, is_autograd; } thread;
    if (!thread.is_known) {
        char name[16] = ""; /* The size that prctl needs. */
        prctl(PR_GET_NAME, name);
        thread.is_autograd = starts_with(name, "pt_autograd");
        thread.is_known = true;
    }
    return thread.is_autograd;
}

struct timespec deadline_in(double seconds) {
    const long billion = 1000000000;
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    long nanoseconds = time.tv_nsec + (long)(seconds * (double)billion);
    return (struct timespec){time.tv_sec + nanoseconds / billion, nanoseconds % billion};
}
