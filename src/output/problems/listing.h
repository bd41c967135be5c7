/* Problems, and whether their symptoms reproduced, as text, JSON and CSV. */
#ifndef FEEDSCOPE_OUTPUT_PROBLEMS_LISTING_H
#define FEEDSCOPE_OUTPUT_PROBLEMS_LISTING_H

#include "analysis/problems/assessment.h"
#include "output/table.h"

void problems_write(FILE *out, enum format format, const struct problem *problems, size_t count);
void reproductions_write(FILE *out, enum format format, const outcome_list *outcomes);

/* Adds the list "trials" to an open object. */
void trials_write_json(struct json *json, const struct trials *trials);

#endif
