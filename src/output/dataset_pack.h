/* What `dataset pack` wrote. */
#ifndef FEEDSCOPE_OUTPUT_DATASET_PACK_H
#define FEEDSCOPE_OUTPUT_DATASET_PACK_H

#include "dataset/pack/pack.h"

void pack_write_text(FILE *out, const struct pack_result *result, const char *output,
                     double seconds);
void pack_write_json(FILE *out, const struct pack_result *result, const char *output,
                     double seconds);

#endif
