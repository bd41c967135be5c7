/* All that is known of a job apart from its operations, whatever format it came in.
 *
 * The ids in operations and in these tables index these tables, and are always in range. A path
 * has one id however many recorders saw it. A zeroed catalog is empty. */
#ifndef FEEDSCOPE_TRACE_CATALOG_H
#define FEEDSCOPE_TRACE_CATALOG_H

#include "base/names.h"
#include "trace/aggregates.h"
#include "trace/gap.h"
#include "trace/holes.h"
#include "trace/raw_table.h"
#include "trace/tally.h"

/* What one recorder saw. Its times are on the job's clock, which starts with the first recorder. */
struct recording {
    const char *host;
    int64_t start_ns;
    int64_t end_ns;
    bool finished;
    uint32_t attempt;      /* from 0, as trace/attempts.h numbers them */
    struct end_record end; /* if it finished */
    int64_t clock_lead_ns; /* what an importer took off its times beyond the catalog's origin */
};

struct catalog_setting {
    uint32_t recording;
    const char *key;
    const char *value;
};

struct catalog_process {
    uint32_t recording;
    int64_t pid, parent_pid, rank; /* each may be NOT_KNOWN */
    const char *name;
    bool is_shared;     /* not a real process: it owns the counters that several ranks share */
    int32_t rank_count; /* of its launch, or 0 */
};

struct catalog_thread {
    uint32_t process;
    int64_t tid; /* or NOT_KNOWN */
};

struct catalog_file {
    int64_t size_bytes; /* or NOT_KNOWN */
    uint32_t flags;     /* enum file_flag */
    /* Only a log has these, and it has no size. */
    int64_t extent_bytes;     /* just past the highest byte that the job used */
    uint64_t hdf5_bytes_read; /* what the job asked HDF5 for */
};

struct catalog_alias {
    uint32_t file;
    enum alias_kind kind;
    const char *path;
};

/* Calls that are not among the operations. */
struct catalog_call_sum {
    struct call_sum_record record;
    bool is_counted; /* `counters` has them too, by file */
};

struct catalog {
    int64_t origin_unix_ns;
    uint64_t stored_bytes;
    int64_t launched_ranks;      /* as the launcher said, or 0; a trace may lack some of them */
    uint32_t attempts;           /* 0 for a log */
    struct map renumbered_ranks; /* by process key, where that is not the rank that it stored */
    ARRAY(struct recording) recordings;
    ARRAY(struct catalog_setting) settings;
    ARRAY(struct catalog_process) processes;
    ARRAY(struct catalog_thread) threads;
    ARRAY(struct catalog_file) files;
    ARRAY(struct catalog_alias) aliases;
    ARRAY(struct gap_record) gaps;
    ARRAY(struct untraced_record) untraced;
    hole_list holes;
    struct tally counters;
    ARRAY(struct catalog_call_sum) call_sums; /* in order of their start */
    bool skips_details; /* summaries were read in place of some operations or counters */
    struct stored_survey survey;
    /* Only a log has the next five. Its ranks are 0 to `rank_count` - 1, each one process, though
     * `processes` holds only those with records of their own. Their pids are not known. */
    int64_t rank_count;
    ARRAY(struct access_counters) accesses;
    ARRAY(struct activity_series) activity;
    ARRAY(struct activity_bin) activity_bins;
    ARRAY(struct raw_table) raw_tables;
    /* By fingerprint, the id in `texts` of a buffer's start, once source_load_starts has run. */
    struct map starts;
    ARRAY(struct content_signature) signatures; /* from CaT's traces */
    struct names paths;                         /* by file id */
    struct names texts;                         /* owns every other text */
};

/* A copy of the text that lasts as long as the catalog, or NULL when out of memory. */
const char *catalog_keep(struct catalog *catalog, const char *text);
/* The same for `length` bytes with no NUL among them. */
const char *catalog_keep_part(struct catalog *catalog, const char *text, size_t length);

/* The file's id, made if new. NO_FILE when out of memory. */
uint32_t catalog_add_file(struct catalog *catalog, const char *path);

/* Adds the gap, or its count to one with the same cause and subject. False when out of memory. */
bool catalog_add_gap(struct catalog *catalog, struct gap_record gap);

/* The first value of a setting, or NULL. */
const char *catalog_setting(const struct catalog *catalog, const char *key);

/* From the start of the first recording to the end of the last. */
int64_t catalog_duration_ns(const struct catalog *catalog);

/* How the job ended: as the first recording of its last attempt that failed, or else the last. */
struct end_record catalog_ending(const struct catalog *catalog);

/* What the operation fetched from storage, or NOT_KNOWN. */
static inline int64_t catalog_storage_bytes(const struct catalog *catalog,
                                            const struct operation *operation)
{
    bool is_measured = operation_has_range(operation) || operation->storage_bytes > 0;
    return is_measured && catalog->files.items[operation->file].flags & FILE_STORAGE_KNOWN
               ? (int64_t)operation->storage_bytes
               : NOT_KNOWN;
}

/* Whether the file's own page faults are in the trace, if it has any. */
static inline bool catalog_knows_faults(const struct catalog *catalog,
                                        const struct catalog_file *file)
{
    return !(file->flags & FILE_MAPPED) ||
           (!(file->flags & FILE_FAULTS_POOLED) && catalog_setting(catalog, "page_faults"));
}

/* The start of the operation's buffer as trace/content.h escapes it, or NULL. */
const char *catalog_start_of(const struct catalog *catalog, const struct operation *operation);

void catalog_free(struct catalog *catalog);

/* A pid that runs several programs is one process. */
static inline uint64_t catalog_process_key(uint32_t recording, int64_t pid)
{
    return (uint64_t)recording << 32 | (uint32_t)pid;
}

/* The key of a process, which is identified by its rank where its pid is not known. */
static inline uint64_t catalog_key_of(const struct catalog_process *process)
{
    return catalog_process_key(process->recording,
                               process->pid == NOT_KNOWN ? -2 - process->rank : process->pid);
}

/* Whether the job's totals are another tool's counters, and its operations at most a part. */
static inline bool catalog_is_log(const struct catalog *catalog)
{
    return catalog->rank_count > 0;
}

/* The file's size where that is known, and otherwise the least that it can be. */
static inline uint64_t catalog_file_bytes(const struct catalog_file *file)
{
    return (uint64_t)(file->size_bytes >= 0 ? file->size_bytes : file->extent_bytes);
}

static inline const char *catalog_path(const struct catalog *catalog, uint32_t file)
{
    return names_text(&catalog->paths, file);
}

static inline const struct catalog_process *catalog_process_of(const struct catalog *catalog,
                                                               uint32_t thread)
{
    return &catalog->processes.items[catalog->threads.items[thread].process];
}

#endif
