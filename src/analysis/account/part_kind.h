/* The kinds of part into which a wait is split. They exclude each other. */
#ifndef FEEDSCOPE_ANALYSIS_ACCOUNT_PART_KIND_H
#define FEEDSCOPE_ANALYSIS_ACCOUNT_PART_KIND_H

/* Constant, name in JSON, and how to say it where no function is known. Traces store a kind's
 * number, and a place's. */
// clang-format off
#define EVERY_PART_KIND(X) \
    X(COMPUTE,     "compute",     "computing") \
    X(STORAGE,     "storage",     "reading files") \
    X(NETWORK,     "network",     "waiting for the network") \
    X(HANDOVER,    "handover",    "handing batches to the training process") \
    X(CPU_QUEUE,   "cpu-queue",   "waiting for a free core") \
    X(BLOCKED,     "blocked",     "asleep, or waiting for a lock") \
    X(STARTUP,     "startup",     "starting and stopping the loader") \
    X(UNEXPLAINED, "unexplained", "unexplained")

#define X(constant, name, words) PART_##constant,
enum part_kind { EVERY_PART_KIND(X) PART_KINDS };
#undef X
// clang-format on

/* A set of kinds. */
#define KIND(constant) (1U << PART_##constant)

/* Which thread did the work. */
enum work_place { PLACE_OWN_THREAD, PLACE_WORKERS, PLACE_BACKGROUND, WORK_PLACES };

#endif
