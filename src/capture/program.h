/* Looking inside a program's file, to say why it could not be traced. */
#ifndef FEEDSCOPE_CAPTURE_PROGRAM_H
#define FEEDSCOPE_CAPTURE_PROGRAM_H

#include <limits.h>
#include <stdbool.h>

/* Gives the file in PATH that a name with no slash stands for, and otherwise the name itself. */
void program_search(const char *name, char path[PATH_MAX]);

/* Whether the program, or the interpreter of a script, runs without the dynamic loader. A name with
 * no slash is searched for in PATH. False if it cannot be read. */
bool program_is_static(const char *program);

#endif
