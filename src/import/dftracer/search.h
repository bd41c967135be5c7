/* Telling DFTracer's files from others, and finding them in a directory. */
#ifndef FEEDSCOPE_IMPORT_DFTRACER_SEARCH_H
#define FEEDSCOPE_IMPORT_DFTRACER_SEARCH_H

#include "trace/directory.h"

/* Whether it is such a file, or a directory that holds some and no trace of feedscope's. */
bool dftracer_recognises(const char *path);

/* Appends the path, or those of the files in that directory, by name. */
bool dftracer_list_files(const char *path, path_list *files, struct error *error);

#endif
