/* What makes two samples the same, whatever holds them: the data, without its label or name. */
#ifndef FEEDSCOPE_FORMATS_SURVEY_IDENTITY_H
#define FEEDSCOPE_FORMATS_SURVEY_IDENTITY_H

#include "formats/survey/scan.h"

struct identity {
    uint64_t hash[2];
    uint64_t size;
    size_t chosen; /* how many of the features or parts that the options name it has */
    bool lacks_chosen;
    struct span filename; /* if a record gives one */
};

struct identity identity_of(const struct scan *scan, const struct sample *sample);

#endif
