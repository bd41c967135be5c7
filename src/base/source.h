/* A file's bytes in order, from a caller that does its own reading. */
#ifndef FEEDSCOPE_BASE_SOURCE_H
#define FEEDSCOPE_BASE_SOURCE_H

#include "base/error.h"

#include <stdint.h>
#include <sys/types.h>

struct source {
    /* Lends the next bytes until the next call. Returns how many, 0 at the end, or -1. */
    ssize_t (*read)(void *context, const uint8_t **bytes, struct error *error);
    void *context;
};

#endif
