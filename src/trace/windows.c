#include "trace/windows.h"

/* The survey's chunk, which may be the last, has no link. */
enum { MOST_UNLINKED_CHUNKS = 2 };

bool window_open(struct cursor *records, struct window_record *window)
{
    struct cursor in = *records;
    struct record record;
    if (record_next_kind(in) != RECORD_WINDOW || !record_decode(&in, &record))
        return false;
    *window = record.window;
    if (window->is_copy && cursor_varint(&in) != RECORD_OF_COPIES)
        return false;
    *records = window->is_copy ? cursor_split(&in, cursor_varint(&in)) : in;
    return true;
}

static uint64_t find_last(struct chunk_file *file)
{
    uint64_t offset = file->size_bytes;
    for (int i = 0; i < MOST_UNLINKED_CHUNKS && chunk_file_step_back(file, &offset); i++) {
        struct chunk_header header;
        struct cursor in = chunk_file_records(file, offset, &header);
        struct record record;
        if (in.left == 0 || !record_decode(&in, &record))
            continue;
        if (record.kind == RECORD_WINDOW)
            return offset;
        if (record.kind == RECORD_WINDOW_LINK)
            return (uint64_t)record.window_link.offset;
    }
    return 0;
}

void windows_find(window_list *windows, struct chunk_file *file)
{
    for (uint64_t offset = find_last(file); offset != 0;) {
        struct found_window found = {.offset = offset};
        struct cursor in = chunk_file_records(file, offset, &found.header);
        if (!window_open(&in, &found.record) || (uint64_t)found.record.start_offset > offset ||
            (uint64_t)found.record.previous_offset >= (uint64_t)found.record.start_offset ||
            !ARRAY_RESERVE(windows, windows->count + 1)) {
            windows->count = 0;
            return;
        }
        windows->items[windows->count++] = found;
        offset = (uint64_t)found.record.previous_offset;
    }
    for (size_t i = 0; i < windows->count / 2; i++) {
        struct found_window later = windows->items[i];
        windows->items[i] = windows->items[windows->count - 1 - i];
        windows->items[windows->count - 1 - i] = later;
    }
}
