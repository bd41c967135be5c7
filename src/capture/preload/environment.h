/* Keeping the tracer in the environment of a program that the job starts.
 *
 * This runs in the child of a vfork, so the new environment lives on the caller's stack. */
#ifndef FEEDSCOPE_CAPTURE_PRELOAD_ENVIRONMENT_H
#define FEEDSCOPE_CAPTURE_PRELOAD_ENVIRONMENT_H

#include <stddef.h>

/* The bytes that environment_mend needs, or 0 if the environment is right as it is. */
size_t environment_room(char *const *environment);

/* Builds the environment in `room`: with the tracer, or without it if the new program could not
 * load it and ld.so would complain on the job's standard error. */
char *const *environment_mend(char *const *environment, void *room);

/* The same for a shell command, which system and popen run in `environ`. */
size_t shell_command_room(const char *command);
const char *shell_command_mend(const char *command, void *room);

#endif
