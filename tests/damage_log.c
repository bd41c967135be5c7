/* Reads a log in many damaged forms, and prints a line for each: "ok" with the bytes that the job
 * read and wrote, or the error. One process does it all, which is far cheaper than a command each.
 *
 * Usage: damage_log LOG SCRATCH cut|flip|words STEP */
#include "analysis/overview.h"
#include "base/file.h"
#include "workflow/input.h"

#include <inttypes.h>
#include <stdio.h>

/* As counts they are negative, huge or about to overflow. As times they are NaN, vast or tiny. */
static const uint64_t ABSURD_WORDS[] = {UINT64_MAX, INT64_MAX, UINT64_C(1) << 63,
                                        UINT64_C(1) << 59, UINT64_C(0x41cd000000000000), 0};

static void read_form(const char *path, const uint8_t *bytes, size_t size)
{
    remove(path); /* a file that is truncated in place is flushed to disk when it is closed */
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0)
        exit(1);
    struct job_input input;
    struct explanation explanation = {0};
    struct overview overview = {0};
    struct error error;
    const struct summary *summary = &explanation.summary;
    if (job_input_open(&input, &path, 1, &SELECT_EVERYTHING, &error) &&
        job_input_explain(&input, &explanation, 0, &error) &&
        overview_compute(&overview, &input.selection, summary, &summary->loop, 0, &error))
        printf("ok %" PRIu64 " %" PRIu64 "\n", summary->all.counters.bytes_read,
               summary->all.counters.bytes_written);
    else
        puts(error.message);
    overview_free(&overview);
    explanation_free(&explanation);
    job_input_close(&input);
}

int main(int count, char **arguments)
{
    struct buffer log = {0};
    struct error error;
    if (count != 5 || !file_read_whole(arguments[1], 1 << 20, &log, &error))
        return 2;
    const char *scratch = arguments[2], *how = arguments[3];
    size_t step = strtoul(arguments[4], NULL, 10);
    for (size_t at = 0, turn = 0; at < log.size; at += step, turn++) {
        uint8_t whole[sizeof(uint64_t)];
        size_t size = MIN(sizeof whole, log.size - at);
        memcpy(whole, log.bytes + at, size);
        if (strcmp(how, "flip") == 0)
            log.bytes[at] ^= (uint8_t)(1 << turn % 8);
        if (strcmp(how, "words") == 0)
            memcpy(log.bytes + at, &ABSURD_WORDS[turn % COUNT_OF(ABSURD_WORDS)], size);
        read_form(scratch, log.bytes, strcmp(how, "cut") == 0 ? at : log.size);
        memcpy(log.bytes + at, whole, size);
    }
    buffer_free(&log);
    return 0;
}
