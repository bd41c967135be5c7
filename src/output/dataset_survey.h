/* The results of `dataset inspect`, `verify` and `duplicates`. */
#ifndef FEEDSCOPE_OUTPUT_DATASET_SURVEY_H
#define FEEDSCOPE_OUTPUT_DATASET_SURVEY_H

#include "dataset/survey/duplicates.h"
#include "dataset/survey/inspect.h"
#include "dataset/survey/verify.h"
#include "output/json.h"

void inspection_write_text(FILE *out, const struct inspection *result);
void inspection_write_json(FILE *out, const struct inspection *result);
void inspection_write_member(struct json *json, const char *key, const struct inspection *result);

void verification_write_text(FILE *out, const struct verification *result, bool decoded);
void verification_write_json(FILE *out, const struct verification *result);

void duplicates_write_text(FILE *out, const struct duplicates *result);
void duplicates_write_json(FILE *out, const struct duplicates *result);

#endif
