#include "formats/survey/scan.h"

#include "formats/walk.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

bool scan_damage(const struct scan *scan, uint64_t offset, struct error *error)
{
    const struct scan_listener *listener = scan->listener;
    if (listener->on_damage && listener->on_omission && error->code == ENOTSUP)
        return listener->on_omission(scan, (struct omitted){OMITS_SAMPLES, 0, offset}, error);
    return listener->on_damage && listener->on_damage(scan, offset, error);
}

bool survey_excludes(const struct survey_options *options, const char *relative)
{
    for (size_t i = 0; i < options->excluded_count; i++)
        for (const char *rest = relative; *rest; rest += *rest == '/') {
            if (fnmatch(options->excluded[i], rest, FNM_LEADING_DIR) == 0)
                return true;
            rest += strcspn(rest, "/");
        }
    return false;
}

bool survey_chooses(const struct survey_options *options, const char *name, size_t length)
{
    for (size_t i = 0; i < options->column_count; i++)
        if (strlen(options->columns[i]) == length &&
            strncasecmp(options->columns[i], name, length) == 0)
            return true;
    return false;
}

static const char *why_unread(const char *path)
{
    if (name_is_a_note(path))
        return "it is a note, a cache or a lock";
    if (format_row(format_of_name(path))->is_text)
        return "it was taken for labels; name it as a PATH to have it read";
    return name_suits_tokens(path) ? "it is not in a format that feedscope knows; " TOKEN_HINT
                                   : "it is not in a format that feedscope knows";
}

bool scan_note(const struct scan *scan, struct error *error)
{
    const struct omitted nothing = {OMITS_NOTHING, 0, UNKNOWN_NUMBER};
    return !scan->listener->on_omission || scan->listener->on_omission(scan, nothing, error);
}

bool scan_omit(const struct scan *scan, const char *member, struct omitted omitted,
               struct error *error)
{
    const char *why = member ? "feedscope does not read this kind of file in an archive"
                             : why_unread(scan->input->path);
    if (survey_excludes(scan->options, member ? member : input_relative(scan->input))) {
        omitted.what = OMITS_NOTHING;
        why = "it was excluded";
    }
    error_format(error, 0, "%s%s%s: %s", scan->input->path, member ? ": " : "",
                 member ? member : "", why);
    return !scan->listener->on_omission || scan->listener->on_omission(scan, omitted, error);
}

void scan_advance(struct scan *scan, uint64_t bytes)
{
    struct error never; /* nothing cancels a pass that writes nothing */
    bytes = MIN(bytes, scan->input->bytes - scan->bytes_counted);
    scan->bytes_counted += bytes;
    progress_advance(scan->options->progress, bytes, &never);
}

void scan_advance_to(struct scan *scan, uint64_t position)
{
    if (position > scan->bytes_counted)
        scan_advance(scan, position - scan->bytes_counted);
}

enum split scan_split(const struct scan *scan, const struct sample *sample)
{
    if (sample->has_split)
        return sample->split;
    const char *name = sample->name, *rest;
    bool is_archive = format_row(scan->kind.format)->is_archive;
    enum split split = !name        ? SPLIT_NONE
                       : is_archive ? split_in_folders(name, &rest)
                                    : split_in_name(name, strlen(name));
    return split != SPLIT_NONE ? split : scan->split;
}

bool scan_announce_arrays(struct scan *scan, array_list *arrays, struct error *error)
{
    if (scan->options->column_count > 0)
        return error_set(error, "%s holds arrays, which have no columns to choose from",
                         scan->input->path);
    if (!arrays_assign_roles(arrays, path_name(scan->input->path), scan->options->whole_arrays,
                             &scan->samples, error))
        return false;
    scan->sample_bytes = 0;
    scan->untold_samples = scan->samples;
    for (size_t i = 0; i < arrays->count; i++) {
        const struct array_outline *array = &arrays->items[i];
        scan->untold_samples -= array->samples;
        scan->lacks_checksums |= !array->has_checksum;
        if (!*array->obstacle && (array->role != ARRAY_OTHER || scan->listener->depth == SCAN_ALL))
            scan->sample_bytes += array->holds_sequences ? scan->kind.bytes : array->bytes;
    }
    for (size_t i = 0; i < arrays->count; i++) {
        if (scan->listener->depth == SCAN_ALL)
            arrays->items[i].role = ARRAY_OTHER;
        if (scan->listener->on_array && !scan->listener->on_array(scan, &arrays->items[i], error))
            return false;
    }
    return true;
}

bool scan_wants_array(const struct scan *scan, const struct array_outline *array)
{
    enum scan_depth depth = scan->listener->depth;
    return !*array->obstacle &&
           (depth == SCAN_ALL || (depth == SCAN_SAMPLES && array->role != ARRAY_OTHER));
}

bool scan_tell_row(const struct scan *scan, const struct array_outline *array, uint64_t index,
                   struct span row, struct error *error)
{
    const struct sample sample = {.name = array->name,
                                  .index = array->role == ARRAY_WHOLE ? UNKNOWN_NUMBER : index,
                                  .offset = UNKNOWN_NUMBER,
                                  .size = row.size,
                                  .content = row};
    return scan->listener->on_sample(scan, &sample, error);
}
