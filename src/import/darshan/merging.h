/* How the records that several ranks have of one file make one. */
#ifndef FEEDSCOPE_IMPORT_DARSHAN_MERGING_H
#define FEEDSCOPE_IMPORT_DARSHAN_MERGING_H

#include "trace/raw_table.h"

/* Darshan names its counters alike in every module, so the name tells. */
enum raw_merge darshan_merge_of(const char *counter);

#endif
