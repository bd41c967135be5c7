/* Profilers' files: XPlane, Chrome's JSON, and TensorBoard's analysis of the input pipeline. */
#include "fuzz.h"

#include <feedscope/job.h>

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static void ask(const char *name, const char *path, const char *option)
{
    char profile[PATH_MAX + 16];
    snprintf(profile, sizeof profile, "--profile=%s", path);
    struct feedscope_job *job = feedscope_job_open((const char *[]){NULL}, NULL);
    if (!job)
        abort();
    struct feedscope_question question = {sizeof question, name,
                                          (const char *[]){profile, option, NULL}};
    free(feedscope_job_json(job, &question, NULL));
    feedscope_job_close(job);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    ask("export", fuzz_file("host.xplane.pb", bytes, size), "--output=/dev/null");
    ask("export", fuzz_file("host.trace.json", bytes, size), "--output=/dev/null");
    ask("input-pipeline", fuzz_file("host.input_pipeline.pb", bytes, size), NULL);
    return 0;
}
