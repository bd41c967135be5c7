/* What a question about a job is. One definition serves the command line and the libraries. */
#ifndef FEEDSCOPE_QUERY_QUESTION_H
#define FEEDSCOPE_QUERY_QUESTION_H

#include "command/command.h"
#include "query/input.h"
#include "query/options.h"
#include "query/request.h"

/* How the library may ask it. */
enum answer_form { AS_TABLE = 1, AS_DOCUMENT = 2, AS_ACTION = 4, AS_COMPARISON = 8 };

enum question_flag {
    NEEDS_NO_INPUT = 1,  /* its `check` says what it needs */
    READS_OWN_INPUT = 2, /* the command's operands are not a job */
    IGNORES_FILES = 4,   /* the command has no filters, and says nothing of the trace's gaps */
    WRITES_FILES = 8,    /* the command has no --json and no --csv */
    MAY_SUMMARISE = 16,  /* the command has --summaries */
    SUMMARISES = 32,     /* and that is its default */
};

struct question {
    struct command command; /* its `run` is question_run */
    unsigned forms, flags;
    /* Its own options, and further ones for the command or the library alone. Each may be NULL.
     * They all fill a copy of `defaults`. */
    const struct option *options, *command_options, *library_options;
    const void *defaults;
    size_t options_bytes;
    /* Finds wrong usage before anything is opened. May be NULL. */
    bool (*check)(const struct request *request, struct error *error);
    /* Writes the answer to the sink's table, in that table's format. A failure with the code EINVAL
     * is wrong usage. */
    bool (*answer)(struct request *request, struct error *error);
    /* For a table that the library streams: adds the next rows, or sets `is_answered`. */
    bool (*next_batch)(struct request *request, struct error *error);
};

/* In a question's definition: the type that its options fill, and its values where none is given.
 */
#define OPTIONS_FILL(type, ...) \
    .defaults = &(const type){__VA_ARGS__}, .options_bytes = sizeof(type)

/* A copy of the defaults for the caller to free, or NULL when out of memory. */
void *question_new_options(const struct question *question);

/* Parses the arguments, opens the inputs, answers, and warns of what the trace lacks. Gives the
 * exit status. */
int question_run(const struct command *command, char **arguments);

/* Warns on standard error of filters that matched nothing, and of the trace's gaps unless
 * `told_gaps` is set. */
void query_warn(const struct job_input *input, bool told_gaps);

#endif
