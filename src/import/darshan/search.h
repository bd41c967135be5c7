/* Telling logs from other files, and finding them in a directory. */
#ifndef FEEDSCOPE_IMPORT_DARSHAN_SEARCH_H
#define FEEDSCOPE_IMPORT_DARSHAN_SEARCH_H

#include "trace/directory.h"

/* Whether it is a log, in a file or in a pipe that has no name, or a directory that holds logs and
 * no trace. */
bool darshan_recognises(const char *path);

/* Appends the path, or those of the logs in that directory. */
bool darshan_list_logs(const char *path, path_list *logs, struct error *error);

#endif
