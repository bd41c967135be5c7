/* Looking inside a program's file, to say why it could not be traced. */
#ifndef FEEDSCOPE_CAPTURE_PROGRAM_H
#define FEEDSCOPE_CAPTURE_PROGRAM_H

#include <stdbool.h>

/* Whether the program, or the interpreter of a script, runs without the dynamic loader. A name with
 * no slash is searched for in PATH. False if it cannot be read. */
bool program_is_static(const char *program);

#endif
