/* What tune found: as bench flags, and as the arguments of tf.data and DataLoader. */
#ifndef FEEDSCOPE_OUTPUT_TUNE_REPORT_H
#define FEEDSCOPE_OUTPUT_TUNE_REPORT_H

#include "bench/tune.h"

#include <stdio.h>

void tune_write_report(FILE *out, const struct tuning *tuning);
void tune_write_json(FILE *out, const struct tuning *tuning);

#endif
