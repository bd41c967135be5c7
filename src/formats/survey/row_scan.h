/* Telling a scan's listener a table's rows, whichever format they come from. */
#ifndef FEEDSCOPE_FORMATS_SURVEY_ROW_SCAN_H
#define FEEDSCOPE_FORMATS_SURVEY_ROW_SCAN_H

#include "formats/survey/scan.h"

/* Adds a column, as chosen if the options name it. */
bool row_scan_add_column(const struct scan *scan, column_list *columns, struct span name,
                         struct error *error);

/* For columns that were made elsewhere. */
void row_scan_mark_if_chosen(const struct scan *scan, struct row_column *column);

/* Fails if the options name a column that the table lacks. */
bool row_scan_check_chosen(const struct scan *scan, const column_list *columns,
                           struct error *error);

/* Counts one more row, and tells it. `size` may be UNKNOWN_NUMBER. */
bool row_scan_tell(struct scan *scan, column_list *columns, const field_list *fields, uint64_t size,
                   struct error *error);

/* After the last row. A column with no type gets one from the values that it had. */
bool row_scan_finish(struct scan *scan, column_list *columns, struct error *error);

#endif
