#include "system/process_io.h"

#include "base/file.h"
#include "system/proc_text.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { IO_COUNTERS = -1, TEXT_BYTES = 256 };

static const char STORAGE_LABEL[] = "\nread_bytes:";

int process_io_open(pid_t pid)
{
    return open(proc_path(pid, "io").text, O_RDONLY | O_CLOEXEC);
}

struct process_io process_io_read(int descriptor)
{
    char text[TEXT_BYTES] = "";
    if (descriptor >= 0)
        file_read_at(descriptor, text, sizeof text - 1, 0);
    return (struct process_io){proc_value(text, "rchar:"), proc_value(text, "wchar:"),
                               proc_value(text, STORAGE_LABEL)};
}

/* The reading itself shows in the caller's own counts from then on. */
static struct read_counts take_read_counts(pid_t tid, bool counts_this_reading)
{
    char path[64], text[TEXT_BYTES] = "";
    snprintf(path, sizeof path, "/proc/%d/task/%d/io", tid, tid);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = descriptor < 0 ? -1 : read(descriptor, text, sizeof text - 1);
    if (descriptor >= 0)
        close(descriptor);
    int64_t calls = proc_value(text, "\nsyscr:"), bytes = proc_value(text, "rchar:"),
            storage_bytes = proc_value(text, STORAGE_LABEL);
    if (calls < 0 || bytes < 0 || storage_bytes < 0)
        return (struct read_counts){0};
    return (struct read_counts){true, (uint64_t)calls + counts_this_reading,
                                (uint64_t)(bytes + (counts_this_reading ? size : 0)),
                                (uint64_t)storage_bytes};
}

struct read_counts thread_read_counts(pid_t tid)
{
    return take_read_counts(tid, tid == gettid());
}

struct read_counts read_counts_since(struct read_counts before, pid_t tid)
{
    struct read_counts now = take_read_counts(tid, false);
    if (!before.are_known || !now.are_known)
        return (struct read_counts){0};
    return (struct read_counts){true, now.calls - before.calls, now.bytes - before.bytes,
                                now.storage_bytes - before.storage_bytes};
}

/* A kept file tells the present state each time that it is read. It fails once its thread has gone,
 * even if another has taken the id. Gives `text`, or NULL. */
static const char *read_kept(struct thread_files *files, pid_t tid, int number,
                             char text[TEXT_BYTES])
{
    struct thread_file *file =
        &files->kept[((unsigned)tid * 16 + (unsigned)number) % KEPT_THREAD_FILES];
    ssize_t size = -1;
    if (file->tid == tid && file->number == number)
        size = pread(file->descriptor, text, TEXT_BYTES - 1, 0);
    if (size <= 0) {
        char path[64];
        if (number == IO_COUNTERS) /* /proc/TID/io would be the whole process's */
            snprintf(path, sizeof path, "/proc/%d/task/%d/io", tid, tid);
        else
            snprintf(path, sizeof path, "/proc/%d/fdinfo/%d", tid, number);
        int descriptor = open(path, O_RDONLY | O_CLOEXEC);
        if (descriptor < 0)
            return NULL;
        if (file->tid)
            close(file->descriptor);
        *file = (struct thread_file){tid, number, descriptor};
        size = pread(descriptor, text, TEXT_BYTES - 1, 0);
    }
    text[MAX(size, 0)] = '\0';
    return size > 0 ? text : NULL;
}

int64_t thread_file_position(struct thread_files *files, pid_t tid, int number, bool *appends)
{
    char room[TEXT_BYTES];
    const char *text = read_kept(files, tid, number, room);
    if (appends) {
        const char *flags = text ? strstr(text, "flags:") : NULL;
        *appends = flags && strtol(flags + strlen("flags:"), NULL, 8) & O_APPEND;
    }
    return proc_value(text, "pos:");
}

int64_t thread_storage_bytes_read(struct thread_files *files, pid_t tid)
{
    char room[TEXT_BYTES];
    return proc_value(read_kept(files, tid, IO_COUNTERS, room), STORAGE_LABEL);
}
