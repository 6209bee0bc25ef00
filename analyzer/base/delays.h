/* How much time another process loses to a busy machine, by the statistics of Linux's scheduler. */
#ifndef RACETAPE_BASE_DELAYS_H
#define RACETAPE_BASE_DELAYS_H

/* In seconds, summed over its threads. Both are 0 if the kernel does not tell. */
struct thread_times {
    double running;
    double queued; /* Ready to run, without a processor. */
};

/* `process` is a directory like /proc/1. */
struct thread_times read_thread_times(const char *process);

/* Of the seconds between two readings: those that it would not have needed on an idle machine, and
 * those in which no thread ran. */
double lost_seconds(struct thread_times before, struct thread_times after, double seconds);

#endif
