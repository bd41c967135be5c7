/* Writing the JSON that the page's script shows. It is not a stable interface: the two change
 * together. */
#ifndef FEEDSCOPE_REPORT_DATA_H
#define FEEDSCOPE_REPORT_DATA_H

#include "diagnose/explanation.h"
#include "render/table.h"
#include "report/analysis/overview.h"

struct report_data {
    struct json json;
    bool failed; /* memory ran out */
};

void report_write_job(struct report_data *data, const struct explanation *explanation,
                      const struct overview *overview);
void report_write_charts(struct report_data *data, const struct explanation *explanation,
                         const struct overview *overview);
void report_write_wait(struct report_data *data, const struct explanation *explanation);
void report_write_samples(struct report_data *data, const struct explanation *explanation);
void report_write_flows(struct report_data *data, const struct flows *flows);

/* Users' bytes as a terminal would show them, cut to `columns`: a text loses its end, and a path
 * its start. NULL gives null. Each gives the most bytes that it can take up in the page. */
size_t report_text(struct report_data *data, const char *key, const char *text, size_t columns);
size_t report_path(struct report_data *data, const char *key, const char *path, size_t columns);

/* A list of numbers, with no spaces between them. */
void report_series(struct report_data *data, const char *key, const uint64_t *values, size_t count);

#endif
