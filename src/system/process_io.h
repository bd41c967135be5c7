/* The kernel's counts of what a process or thread has read and written, and its file positions.
 * A figure that is not known is -1. */
#ifndef FEEDSCOPE_SYSTEM_PROCESS_IO_H
#define FEEDSCOPE_SYSTEM_PROCESS_IO_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct process_io {
    int64_t bytes_read, bytes_written, storage_bytes_read;
};

/* A descriptor for process_io_read, which the caller closes, or -1. Open it while the process
 * runs: once it has ended, only root can. */
int process_io_open(pid_t pid);
struct process_io process_io_read(int descriptor);

/* One thread's reads. A process's id stands for its first thread. */
struct read_counts {
    bool are_known;
    uint64_t calls, bytes, storage_bytes;
};

struct read_counts thread_read_counts(pid_t tid);
/* What has been added to `before`, which is that thread's. */
struct read_counts read_counts_since(struct read_counts before, pid_t tid);

enum { KEPT_THREAD_FILES = 251 };

/* Keeps files of /proc open, since opening one costs several times as much as reading it. Zero it.
 * They stay open until this process ends. */
struct thread_files {
    struct thread_file {
        pid_t tid; /* 0 if it is free */
        int number, descriptor;
    } kept[KEPT_THREAD_FILES];
};

/* The position of the thread's descriptor. `appends` may be NULL. */
int64_t thread_file_position(struct thread_files *files, pid_t tid, int number, bool *appends);

/* What this one thread has fetched from storage since it began. */
int64_t thread_storage_bytes_read(struct thread_files *files, pid_t tid);

#endif
