/* The table of questions. A row makes a command, and a question of the C and Python libraries. */
#ifndef FEEDSCOPE_QUERY_QUESTIONS_H
#define FEEDSCOPE_QUERY_QUESTIONS_H

#include "query/question.h"

/* The question, and its group in `feedscope --help`. */
// clang-format off
#define EVERY_QUESTION(X) \
    X(DIAGNOSE_QUESTION,       START) \
    X(REPORT_QUESTION,         START) \
    X(SUMMARY_QUESTION,        DETAILS) \
    X(WAITS_QUESTION,          DETAILS) \
    X(EPOCHS_QUESTION,         DETAILS) \
    X(FILES_QUESTION,          DETAILS) \
    X(DESCRIBE_QUESTION,       DETAILS) \
    X(TIMELINE_QUESTION,       DETAILS) \
    X(REQUESTS_QUESTION,       DETAILS) \
    X(EVENTS_QUESTION,         DETAILS) \
    X(FIELDS_QUESTION,         DETAILS) \
    X(ENDPOINTS_QUESTION,      DETAILS) \
    X(RANKS_QUESTION,          DETAILS) \
    X(MONITORS_QUESTION,       DETAILS) \
    X(FLOWS_QUESTION,          DETAILS) \
    X(EXPORT_QUESTION,         EXCHANGE) \
    X(COUNTERS_QUESTION,       EXCHANGE) \
    X(INPUT_PIPELINE_QUESTION, EXCHANGE)
// clang-format on

#define DECLARE_QUESTION(name, group) extern const struct question name;
EVERY_QUESTION(DECLARE_QUESTION)

#endif
