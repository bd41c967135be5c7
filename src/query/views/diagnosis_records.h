/* A diagnosis as the records that a job's status has of it. */
#ifndef FEEDSCOPE_QUERY_VIEWS_DIAGNOSIS_RECORDS_H
#define FEEDSCOPE_QUERY_VIEWS_DIAGNOSIS_RECORDS_H

#include "diagnose/explanation.h"

/* Appends encoded records. */
void diagnosis_records_put(struct buffer *out, const struct explanation *explanation);

#endif
