#include "workflow/input.h"

#include "import/importer.h"
#include "trace/reader.h"
#include "workflow/sample_indexer.h"

#include <errno.h>
#include <unistd.h>

static bool read_any(struct job_source *source, const char *const *paths, size_t count,
                     struct error *error)
{
    const struct importer *importer = count > 0 ? importer_for(paths[0]) : NULL;
    for (size_t i = 1; i < count; i++) {
        const struct importer *other = importer_for(paths[i]);
        if (other != importer && access(paths[i], R_OK) != 0)
            return error_system(error, errno, "cannot read %s", paths[i]);
        if (other != importer)
            return error_set(error, "%s and %s are not one job: only %s is %s", paths[0], paths[i],
                             importer ? paths[0] : paths[i], (importer ? importer : other)->name);
    }
    return importer ? importer->read(source, paths, count, error)
                    : trace_read(source, paths, count, error);
}

bool job_input_open(struct job_input *input, const char *const *paths, size_t count,
                    const struct selection_options *options, struct error *error)
{
    *input = (struct job_input){0};
    return read_any(&input->source, paths, count, error) &&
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
