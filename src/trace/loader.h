/* Putting one recorder's records into a catalog, and turning its ids into the catalog's.
 *
 * A file or thread whose definition was lost to damage becomes one nameless placeholder, so that
 * its operations still count. */
#ifndef FEEDSCOPE_TRACE_LOADER_H
#define FEEDSCOPE_TRACE_LOADER_H

#include "trace/catalog.h"
#include "trace/redaction.h"

/* Ids are dense unless a chunk is lost. No id from a file is trusted for an allocation. */
struct id_table {
    ARRAY(uint32_t) dense;
    struct map sparse;
    uint32_t placeholder;
};

struct loader {
    uint32_t recording; /* in the catalog */
    struct id_table processes, threads, files;
    struct redaction redaction;
    bool skips_counters; /* so that only the sums of calls have them */
};

/* Adds a recording to the catalog. This and loader_add are false only when out of memory. */
bool loader_start(struct loader *loader, struct catalog *catalog, int64_t start_ns);
bool loader_add(struct loader *loader, struct catalog *catalog, const struct record *stored);

/* The same for up to NAMES_PREFETCHED file records. Every rank names every file that it reads, so
 * these are most of a large job's records. */
bool loader_add_files(struct loader *loader, struct catalog *catalog,
                      const struct file_record *files, size_t count);

/* Gives operations the catalog's ids and the job's clock. */
void loader_translate(struct loader *loader, const struct catalog *catalog,
                      struct operation *operations, size_t count);

/* Moves a mark or a sample to the job's clock, within the time that its recording ran. */
void loader_translate_times(const struct loader *loader, const struct catalog *catalog,
                            struct record *record);

/* Frees the ids of all but the first files, once no operation can have the others. */
void loader_keep_files(struct loader *loader, size_t count);

void loader_free(struct loader *loader);

#endif
