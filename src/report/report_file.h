/* Making a job's report and saving it. */
#ifndef FEEDSCOPE_REPORT_REPORT_FILE_H
#define FEEDSCOPE_REPORT_REPORT_FILE_H

#include "diagnose/explanation.h"

/* Saves as file_replace does. With a deadline on the monotonic clock that is not 0, it fails with
 * the code ETIMEDOUT once that has passed. */
bool report_file_write(const char *path, const struct explanation *explanation, int64_t deadline_ns,
                       struct error *error);

/* Fails if `output` is a directory or an input: a mistake such as `-o *.feed` must not destroy a
 * trace. Without `force` it also fails for any file that feedscope did not write. */
bool report_file_check(const char *output, bool force, const char *const *inputs, size_t count,
                       struct error *error);

/* The same, but it only appends the page's bytes. */
bool report_file_make(struct buffer *page, const struct explanation *explanation,
                      int64_t deadline_ns, struct error *error);

#endif
