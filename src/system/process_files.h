/* The files that a process uses: its descriptors, its working directory, its program and what it
 * has mapped. Where a function takes a pid, a thread's id or THIS_PROCESS will do too. */
#ifndef FEEDSCOPE_SYSTEM_PROCESS_FILES_H
#define FEEDSCOPE_SYSTEM_PROCESS_FILES_H

#include "base/array.h"
#include "base/buffer.h"
#include "base/map.h"

#include <limits.h>
#include <sys/types.h>

enum { THIS_PROCESS = INT_MIN };

struct proc_path {
    char text[48];
};

/* A path that leads to the descriptor's file. AT_FDCWD gives the working directory. */
struct proc_path process_descriptor_path(pid_t pid, int number);

/* A short absolute path as the process sees it, or once that has ended as this one does. */
struct proc_path process_rooted_path(pid_t pid, const char *path);

/* Each fills at most PATH_MAX bytes with a file's name, and gives its length. A longer name is cut,
 * and one that cannot be read is "". AT_FDCWD gives the working directory. */
size_t process_descriptor_name(pid_t pid, int number, char *name);
size_t process_program_name(pid_t pid, char *name);

/* Calls `visit` for each descriptor that this process has open. It may close that descriptor. */
void process_visit_own_descriptors(void (*visit)(void *context, int descriptor), void *context);

/* Whether one of the first few hundred descriptors is an io_uring whose inode is not a key of
 * `known_rings`. */
bool process_has_other_io_uring(pid_t pid, struct map *known_rings);

struct process_mapping {
    uint32_t device_major, device_minor;
    uint64_t inode;
    bool is_code;
    const char *path;
};

struct process_mappings {
    ARRAY(struct process_mapping) list;
    struct buffer text; /* holds the paths */
};

/* The mappings of files that have not been deleted. There are none if they cannot be read. The
 * caller frees them. */
struct process_mappings process_read_mappings(pid_t pid);
void process_mappings_free(struct process_mappings *mappings);

#endif
