/* An experiment's evaluation as text, CSV, JSON or a page with charts. */
#ifndef FEEDSCOPE_OUTPUT_EXPERIMENT_EVALUATION_H
#define FEEDSCOPE_OUTPUT_EXPERIMENT_EVALUATION_H

#include "analysis/evaluation.h"
#include "output/table.h"

void evaluation_write(FILE *out, enum format format, const struct evaluation *evaluation);

/* One file that needs no script and no network. */
void evaluation_write_page(FILE *out, const struct evaluation *evaluation);

#endif
