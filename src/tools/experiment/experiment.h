/* Running a training job with and without each tracer, and keeping all that compares the runs.
 *
 * Everything is checked first (preflight.h). Each run then gets a folder (folder.h), is watched
 * from start to end (supervisor.h), and has its trace measured (trace_files.h). The evaluation is
 * read back from the folders (results.h). Whatever may take long runs in a child (task.h). */
#ifndef FEEDSCOPE_TOOLS_EXPERIMENT_EXPERIMENT_H
#define FEEDSCOPE_TOOLS_EXPERIMENT_EXPERIMENT_H

#include "capture/recorder/recorder.h"
#include "tools/experiment/evaluation.h"

/* The tracer of the untraced ("vanilla") deployment. */
enum { NO_TRACER = -1 };

struct experiment_settings {
    const char *model; /* NULL for a command whose folders are not named as the workload's are */
    int64_t batch_size, epochs;
    int64_t gpus;          /* or NOT_KNOWN: one if there is one */
    ARRAY(int) tracers;    /* the deployments: indices into TRACER_NAMES, or NO_TRACER */
    int64_t runs;          /* of each deployment */
    const char *data_dir;  /* may be NULL */
    const char *whitelist; /* a file of what is traced; NULL for the dataset */
    bool imagenette;
    int64_t synthetic_images; /* 0 unless the dataset is to be generated */
    bool fake_input, checkpoints;
    const char *results;
    const char *python;
    text_list workload_words;         /* more options for the workload */
    char *const *command;             /* in place of the workload, or NULL */
    struct recorder_options recorder; /* what all traced runs share */
    text_list tracing_words;          /* the same as it was typed */
    bool quiet;                       /* do not copy the job's output to standard error */
    /* The text may hold users' bytes. */
    void (*note)(const char *format, ...) PRINTF_LIKE(1, 2);
    void (*warn)(const char *format, ...) PRINTF_LIKE(1, 2);
};

struct experiment_result {
    struct evaluation evaluation; /* of the runs that began */
    char saved_as[PATH_MAX];      /* the evaluation's files without their endings, or "" */
    int signal;                   /* that interrupted it, or 0 */
};

/* A run that fails is in the evaluation, and is not an error. The error's code is ENODATA if the
 * dataset is missing. The process must have one thread. The caller frees the evaluation whether or
 * not this succeeds. */
bool experiment_run(const struct experiment_settings *settings, struct experiment_result *result,
                    struct error *error);

static inline const char *experiment_deployment_name(int tracer)
{
    return tracer == NO_TRACER ? DEPLOYMENT_VANILLA : TRACER_NAMES[tracer];
}

#endif
