/* Directories as the job spelt them, and what each resolves to. Each is resolved once, so that the
 * recorder adds no load on a metadata server. Zero it to begin. */
#ifndef FEEDSCOPE_CAPTURE_DIRECTORIES_H
#define FEEDSCOPE_CAPTURE_DIRECTORIES_H

#include "base/array.h"
#include "base/names.h"

struct directories {
    struct names spelt, real;
    ARRAY(uint32_t) resolutions; /* by spelt id */
};

/* The real path, valid until the next call, or `spelt` itself when out of memory. */
const char *directories_resolve(struct directories *directories, const char *spelt);

/* A link such as "latest" can be pointed elsewhere, by unlink or by rename. */
void directories_note_change(struct directories *directories, const char *path);

/* Leaves it empty. */
void directories_free(struct directories *directories);

#endif
