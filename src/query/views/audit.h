/* What the audit saw, as a table of fields and as text. */
#ifndef FEEDSCOPE_QUERY_VIEWS_AUDIT_H
#define FEEDSCOPE_QUERY_VIEWS_AUDIT_H

#include "analysis/audit/audit.h"
#include "render/table.h"

void fields_list(struct table *table, const struct audit *audit);

/* A sentence on how much was looked at, with its line's end. */
void audit_write_extent(FILE *out, const struct audit *audit);

#endif
