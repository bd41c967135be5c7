#include "workflow/input.h"

#include "trace/reader.h"
#include "workflow/sample_indexer.h"

bool job_input_open(struct job_input *input, const char *const *paths, size_t count,
                    const struct selection_options *options, struct error *error)
{
    *input = (struct job_input){0};
    return trace_read(&input->source, paths, count, error) &&
           selection_make(&input->selection, &input->source, options, error);
}

void job_input_close(struct job_input *input)
{
    selection_free(&input->selection);
    source_free(&input->source);
}

bool job_input_explain(const struct job_input *input, struct explanation *explanation,
                       int64_t deadline_ns, struct error *error)
{
    return explanation_compute(explanation, &input->selection, index_samples, deadline_ns, error);
}
