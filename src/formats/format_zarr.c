/* Zarr stores: folders of chunks, which the zarr library reads. */
#include "base/units.h"
#include "formats/python_reader.h"
#include "formats/survey/scan.h"

#include <string.h>

static bool is_store(const struct scan *scan)
{
    return scan->input->is_store;
}

static bool take_outline(struct cursor *data, struct array_outline *array, struct error *error)
{
    struct span name = reply_bytes(data);
    if (!(array->name = strndup((const char *)name.bytes, name.size)))
        return error_no_memory(error);
    reply_copy_text(data, array->dtype, sizeof array->dtype);
    reply_copy_text(data, array->compression, sizeof array->compression);
    reply_copy_text(data, array->obstacle, sizeof array->obstacle);
    array->layout = "chunked";
    array->reads_whole_chunks = true;
    array->bytes = cursor_u64(data);
    array->stored_bytes = cursor_u64(data);
    array->has_checksum = cursor_u64(data);
    array->holds_sequences = cursor_u64(data);
    array->rank = cursor_u64(data);
    if (array->rank > ARRAY_MAX_RANK)
        return error_set(error, "%s has more than the limit of %d dimensions", array->name,
                         ARRAY_MAX_RANK);
    for (size_t axis = 0; axis < array->rank; axis++)
        array->shape[axis] = cursor_u64(data);
    for (size_t axis = 0; axis < array->rank; axis++)
        array->chunks[axis] = cursor_u64(data);
    return true;
}

/* zarr does not store a chunk that has only the fill value, so an absent one is no damage. */
static bool weigh_absent_chunks(struct scan *scan, struct python_reader *reader,
                                struct array_outline *array, struct error *error)
{
    enum { SPARSE_RATIO = 10000 };
    const char *path = scan->input->path;
    struct python_reply reply =
        python_reader_ask(reader, (const char *[]){"chunks", array->name}, 2, path, error);
    if (reply.status != REPLY_DATA)
        return reply.status != REPLY_FAILED &&
               (reply.status == REPLY_END || scan_damage(scan, UNKNOWN_NUMBER, error));
    uint64_t chunks = cursor_u64(&reply.data), stored = cursor_u64(&reply.data);
    if (stored >= chunks)
        return true;
    if (array->bytes > SAMPLE_LIMIT_BYTES && stored < howmany(chunks, SPARSE_RATIO))
        snprintf(array->obstacle, sizeof array->obstacle, "hardly any of it was ever written");
    error_format(error, 0, "%s%s%s: %s of its %s %s absent, and read as the fill value", path,
                 *array->name ? ": " : "", array->name, units_count(chunks - stored).text,
                 units_plural(chunks, "chunk").text, chunks - stored == 1 ? "is" : "are");
    return scan_note(scan, error);
}

static bool tell_rows(struct scan *scan, const struct array_outline *array, struct cursor data,
                      struct error *error)
{
    uint64_t first = cursor_u64(&data), count = cursor_u64(&data);
    struct span block = array->holds_sequences ? (struct span){0} : reply_bytes(&data);
    for (uint64_t i = 0; array->role != ARRAY_OTHER && i < count; i++) {
        size_t size = block.size / count;
        struct span row = array->holds_sequences ? reply_bytes(&data)
                                                 : (struct span){block.bytes + i * size, size};
        if (!scan_tell_row(scan, array, first + i, row, error))
            return false;
    }
    return true;
}

static bool read_array(struct scan *scan, struct python_reader *reader,
                       const struct array_outline *array, struct error *error)
{
    const char *words[] = {"rows", array->name, array->role == ARRAY_WHOLE ? "whole" : ""};
    for (size_t count = COUNT_OF(words);; count = 0) {
        struct python_reply reply =
            python_reader_ask(reader, words, count, scan->input->path, error);
        if (reply.status == REPLY_END || reply.status == REPLY_FAILED)
            return reply.status == REPLY_END;
        if (!(reply.status == REPLY_DATA ? tell_rows(scan, array, reply.data, error)
                                         : scan_damage(scan, UNKNOWN_NUMBER, error)))
            return false;
    }
}

static bool scan_arrays(struct scan *scan, struct python_reader *reader, array_list *arrays,
                        struct error *error)
{
    const char *path = scan->input->path;
    struct python_reply reply =
        python_reader_ask(reader, (const char *[]){"open", path}, 2, path, error);
    if (reply.status != REPLY_DATA)
        return reply.status == REPLY_DAMAGE && scan_damage(scan, UNKNOWN_NUMBER, error);
    for (uint64_t left = cursor_u64(&reply.data); left > 0; left--) {
        struct array_outline *array = ARRAY_PUSH(arrays);
        if (!(array ? take_outline(&reply.data, array, error) : error_no_memory(error)))
            return error_wrap(error, "%s", path);
    }
    for (size_t i = 0; scan->listener->depth != SCAN_OUTLINE && i < arrays->count; i++)
        if (!weigh_absent_chunks(scan, reader, &arrays->items[i], error))
            return false;
    if (!scan_announce_arrays(scan, arrays, error))
        return false;
    for (size_t i = 0; i < arrays->count; i++) {
        const struct array_outline *array = &arrays->items[i];
        if (scan_wants_array(scan, array) && array->bytes > 0 &&
            !read_array(scan, reader, array, error))
            return false;
        scan_advance(scan, array->stored_bytes);
    }
    return true;
}

static bool scan_zarr(struct scan *scan, struct error *error)
{
    struct python_reader *reader = python_reader_take(PYTHON_ZARR, error);
    if (!reader)
        return error_wrap(error, "cannot read %s", scan->input->path);
    array_list arrays = {0};
    bool ok = scan_arrays(scan, reader, &arrays, error);
    arrays_free(&arrays);
    python_reader_give_back(reader);
    return ok;
}

const struct file_format ZARR_FORMAT = {
    .name = "zarr",
    .title = "zarr",
    .noun = "zarr store",
    .holds_arrays = true,
    .claims = is_store,
    .scan = scan_zarr,
};
