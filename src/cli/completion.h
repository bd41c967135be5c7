/* `feedscope --complete WORD...`, which the shells' completion scripts in packaging/ call. */
#ifndef FEEDSCOPE_CLI_COMPLETION_H
#define FEEDSCOPE_CLI_COMPLETION_H

#include <stddef.h>

/* `words` are those after the program's name, up to the one being typed, and end with NULL. The
 * first line printed is "files", "words", or "job N" if the job's own command starts at words[N].
 * After "words", each line has a candidate, a tab and its description. The candidates for
 * "--name=va" are values alone. */
void completion_write(char **words, size_t count);

#endif
