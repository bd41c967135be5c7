/* Finding the summaries in a recorder's file, without reading the chunks between them. */
#ifndef FEEDSCOPE_TRACE_WINDOWS_H
#define FEEDSCOPE_TRACE_WINDOWS_H

#include "base/array.h"
#include "trace/chunk.h"

struct found_window {
    struct window_record record;
    uint64_t offset; /* of the summary's chunk */
    struct chunk_header header;
};

typedef ARRAY(struct found_window) window_list;

/* In order of time. The list is left empty if there are none, or if one cannot be read: the file
 * must then be read whole. */
void windows_find(window_list *windows, struct chunk_file *file);

/* False unless the records are a summary's. Otherwise the cursor is left at those that follow the
 * window record, whether or not they are a copy. */
bool window_open(struct cursor *records, struct window_record *window);

#endif
