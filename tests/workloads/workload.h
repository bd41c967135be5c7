/* Jobs that make real calls and print the events that a tracer must record for them.
 *
 * They run in a directory that holds "input", a megabyte of random bytes, and "text", which has
 * numbered lines. */
#ifndef FEEDSCOPE_TESTS_WORKLOAD_H
#define FEEDSCOPE_TESTS_WORKLOAD_H

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// clang-format off
#define EVERY_WORKLOAD(X) \
    X(transfers) X(copies) X(metadata) X(duplicates) X(appends) X(system_calls) X(inherited) \
    X(streams) X(characters) X(shared_stream) X(cancelled_stream) \
    X(children) X(vfork_child) X(cleared_environment) X(deaths) X(read_once) X(short_threads) \
    X(live_threads) X(closing_everything) X(reused_numbers) X(shared_position) X(signal_handlers) \
    X(leaving_handlers) X(errors) X(flood) X(raw_reads) X(io_uring) X(mapping) X(scribble) \
    X(ring_transfers) X(undecoded) X(32_bit_call) X(shared_memory) \
    X(libuv_ring) X(tcp) X(udp) X(family) X(relative) \
    X(exec_in_thread) X(first_thread_leaves) X(unshared_descriptors) X(large_buffers) X(restarts) \
    X(ignored_signals) X(stops) X(undumpable) X(running) X(slow_handlers) X(briefly_reused_numbers)
// clang-format on

/* `number` is the workload's argument, or 0. */
#define X(name) void run_##name(long number);
EVERY_WORKLOAD(X)
#undef X

#define CHECK(condition) ((condition) ? (void)0 : fail(#condition, __FILE__, __LINE__))
_Noreturn void fail(const char *condition, const char *file, int line);

/* Prints an event of the calling thread. `result` is as in `feedscope events`. It is safe in a
 * signal handler and in the child of a vfork. */
void expect(const char *call, const char *name, long offset, long result);

int open_input(void);
int create(const char *name);
/* Reads from the descriptor's position, which must be `offset`, and expects that. */
void read_at_position(int descriptor, long offset, long size);
void wait_for(pid_t child, int status);
void run_threads(long count, void *(*body)(void *));

/* Functions that libc's headers hide, or that it keeps for old programs only. */
void *libc_symbol(const char *name);
#define LIBC(type, name, ...) ((type (*)(__VA_ARGS__))libc_symbol(#name))

extern char *own_path;

#endif
