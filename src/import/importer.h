/* Importing other tools' logs and traces of a job. A new format is a folder here and a row of
 * EVERY_IMPORTER. */
#ifndef FEEDSCOPE_IMPORT_IMPORTER_H
#define FEEDSCOPE_IMPORT_IMPORTER_H

#include "trace/source.h"

struct importer {
    const char *name; /* for messages: "a Darshan log" */
    /* Whether the file or directory is meant to be in this format, judged by its content. It says
     * yes to a damaged one too, so that `read` can name the damage. */
    bool (*recognises)(const char *path);
    /* Adds the paths to an empty source, as one job. */
    bool (*read)(struct job_source *source, const char *const *paths, size_t count,
                 struct error *error);
};

// clang-format off
#define EVERY_IMPORTER(X) \
    X(DFTRACER_IMPORTER) \
    X(CAT_IMPORTER) \
    X(DARSHAN_IMPORTER)

// clang-format on

#define X(name) extern const struct importer name;
EVERY_IMPORTER(X)
#undef X

/* The importer that recognises the path, or NULL. */
const struct importer *importer_for(const char *path);

#endif
