/* Counters by file and rank, for the calls that a full trace no longer stores. Zeroed, it is empty.
 */
#ifndef FEEDSCOPE_TRACE_FILE_COUNTS_H
#define FEEDSCOPE_TRACE_FILE_COUNTS_H

#include "trace/tally.h"

struct plain_counts;

/* All of a rank's calls are counted under its first thread. */
struct file_counts {
    struct map process_ranks;
    struct map rank_threads;
    ARRAY(uint32_t) counted_threads;
    uint64_t read_files; /* that the trace has named */
    /* Most files are only opened and read, by one rank. That takes a quarter of the tally's room.
     */
    ARRAY(struct plain_counts) plain; /* by file */
    size_t plain_count;               /* of those that are in use */
    struct tally tally;               /* all else */
    uint64_t events;
};

/* Takes every record. Both are false when out of memory. */
bool file_counts_note(struct file_counts *counts, const struct record *record);
bool file_counts_add(struct file_counts *counts, const struct operation *operation);

static inline size_t file_counts_entries(const struct file_counts *counts)
{
    return counts->plain_count + counts->tally.entries.count;
}

/* About what the counters will take in the file, if every rank goes on to read every file. */
uint64_t file_counts_bytes(const struct file_counts *counts);

/* Appends the records of about a chunk's worth. Start with `*position` at 0. False if none were
 * left. */
bool file_counts_encode(const struct file_counts *counts, size_t *position, struct buffer *records);

/* Starts the counters again from nothing. */
void file_counts_clear(struct file_counts *counts);
void file_counts_free(struct file_counts *counts);

#endif
