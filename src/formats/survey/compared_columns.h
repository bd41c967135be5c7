/* Which columns of tables `duplicates` compared, and which tables it could not compare with the
 * others because their columns differ. */
#ifndef FEEDSCOPE_FORMATS_SURVEY_COMPARED_COLUMNS_H
#define FEEDSCOPE_FORMATS_SURVEY_COMPARED_COLUMNS_H

#include "formats/survey/omissions.h"

/* The compared columns that all rows of one file have. */
struct column_set {
    size_t count;
    uint64_t hash;
    const char *names; /* for messages. NULL where the file is no table */
};

/* A zeroed one is empty. */
struct compared_columns {
    struct names columns; /* of all files */
    struct names texts;
    ARRAY(struct column_set) sets; /* by input */
};

/* One thread at a time. */
bool compared_columns_add(struct compared_columns *compared, const struct scan *scan,
                          const column_list *columns, struct error *error);

/* Adds each table whose rows cannot equal those of the first table to `uncompared`. */
bool compared_columns_find_strays(const struct compared_columns *compared,
                                  const struct inputs *inputs, struct omissions *uncompared,
                                  struct error *error);

void compared_columns_free(struct compared_columns *compared);

#endif
