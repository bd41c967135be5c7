/* Reading every byte of a dataset, and checking all that its formats allow. */
#ifndef FEEDSCOPE_FORMATS_SURVEY_VERIFY_H
#define FEEDSCOPE_FORMATS_SURVEY_VERIFY_H

#include "formats/survey/omissions.h"

struct verification {
    _Atomic uint64_t files;
    _Atomic uint64_t records; /* that could be read */
    _Atomic uint64_t bytes;
    /* Files in which changed data could go unnoticed. */
    _Atomic uint64_t files_without_checksums;
    _Atomic uint64_t parquet_files; /* among those: pyarrow does not tell whether they have any */
    remark_list damage;
    struct omissions unchecked;
};

static inline bool verification_passes(const struct verification *result)
{
    return result->damage.count == 0 && result->unchecked.failures == 0;
}

/* Damage is reported in `result`, and is not an error. The caller frees `result` whether or not
 * this succeeds. */
bool verify_run(const struct survey_options *options, struct verification *result,
                struct error *error);
void verification_free(struct verification *result);

#endif
