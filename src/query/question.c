#include "query/question.h"

#include "command/format_options.h"
#include "trace/merge.h"

#include <errno.h>
#include <string.h>

void *question_new_options(const struct question *question)
{
    void *options = malloc(question->options_bytes + 1);
    if (options && question->defaults)
        memcpy(options, question->defaults, question->options_bytes);
    return options;
}

static void print_warning(void *context, const char *text)
{
    (void)context;
    command_warn("%s", text);
}

void query_warn(const struct job_input *input, bool told_gaps)
{
    job_warn(&input->selection, told_gaps, print_warning, NULL);
}

static int open_and_answer(const struct question *question, struct request request,
                           const struct selection_options *selection)
{
    struct job_input input = {0};
    struct error error;
    const word_list *paths = request.inputs;
    bool has_job = paths->count > 0 && !(question->flags & READS_OWN_INPUT);
    bool is_open = has_job ? job_input_open(&input, paths->items, paths->count, selection, &error)
                           : selection_make(&input.selection, &input.source, selection, &error);
    request.selection = &input.selection;
    int status = STATUS_OK;
    if (!is_open || !question->answer(&request, &error))
        status = is_open && error.code == EINVAL
                     ? command_misuse(&question->command, "%s", error.message)
                     : command_fail(&error);
    else if (has_job && !(question->flags & IGNORES_FILES))
        query_warn(&input, request.told_gaps);
    merge_free(request.merge);
    job_input_close(&input);
    return status == STATUS_OK && request.fails_check ? STATUS_FAILED : status;
}

static bool check_usage(const struct question *question, const struct request *request,
                        struct formats formats, struct error *error)
{
    if (request->inputs->count == 0 && !(question->flags & NEEDS_NO_INPUT))
        return request_misuse(error, "name a trace or a log");
    if (formats.json && formats.csv)
        return request_misuse(error, "give --json or --csv, not both");
    return !question->check || question->check(request, error);
}

int question_run(const struct command *command, char **arguments)
{
    const struct question *question = (const struct question *)command;
    struct error error = {ENOMEM, "out of memory"};
    void *options = question_new_options(question);
    if (!options)
        return command_fail(&error);
    struct formats formats = {0};
    struct selection_options selection = SELECT_EVERYTHING;
    struct option_group groups[7] = {0}, *group = groups;
    if (!(question->flags & WRITES_FILES))
        *group++ = (struct option_group){FORMAT_OPTIONS, &formats};
    if (question->options)
        *group++ = (struct option_group){question->options, options};
    if (question->command_options)
        *group++ = (struct option_group){question->command_options, options};
    selection.takes_summaries = question->flags & SUMMARISES;
    if (question->flags & (MAY_SUMMARISE | SUMMARISES))
        *group++ = (struct option_group){SUMMARIES_OPTIONS, &selection};
    if (!(question->flags & IGNORES_FILES)) {
        *group++ = (struct option_group){FILTER_OPTIONS, &selection.filter};
        *group = (struct option_group){SELECTION_OPTIONS, &selection};
    }
    struct parsed_arguments parsed;
    int status = STATUS_OK;
    if (command_parse(command, groups, arguments, &parsed, &status)) {
        struct table table = {stdout, formats_choice(formats)};
        struct request request = {&parsed.operands, .options = options,
                                  .sink = {&table, print_warning}, .is_command = true};
        status = check_usage(question, &request, formats, &error)
                     ? open_and_answer(question, request, &selection)
                     : command_misuse(command, "%s", error.message);
        options_free(groups, &parsed);
    }
    free(options);
    return status;
}
