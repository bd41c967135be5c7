#include "cli/recording.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/own_file.h"
#include "base/units.h"
#include "capture/recorder/options.h"
#include "query/question.h"
#include "query/survey/survey.h"
#include "render/text.h"
#include "system/install.h"
#include "system/launchers.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { STATUS_NOT_EXECUTABLE = 126, STATUS_NOT_FOUND = 127, STATUS_SIGNAL_BASE = 128 };

#define FIELD(field) offsetof(struct recorder_options, field)
static const struct option OPTIONS[] = {
    {"output", OPTION_TEXT, FIELD(output), "TRACE",
     "The trace's directory; by default feedscope-DATE-TIME.trace", 'o'},
    {"force", OPTION_FLAG, FIELD(force), NULL, "Replace another job's trace"},
    {"tracer", OPTION_CHOICE, FIELD(tracer), NULL, "How to trace the job", .initial = "preload",
     .choices = TRACER_NAMES},
    {"cold", OPTION_LIST, FIELD(cold), "PATH",
     "Evict this file, directory or glob from the page cache first"},
    {"no-monitors", OPTION_FLAG, FIELD(no_monitors), NULL,
     "Do not sample CPU, memory, disks, network and GPUs"},
    {"no-audit", OPTION_FLAG, FIELD(no_audit), NULL, "Do not look at the samples in the batches"},
    {"no-network", OPTION_FLAG, FIELD(no_network), NULL, "Do not record sockets or HTTP requests"},
    {"stall-after", OPTION_NUMBER, FIELD(watch.stall_seconds), "SECONDS",
     "Tell of no stall that is shorter; 0 for none at all", .initial = "30", .maximum = 1e6},
    {"prometheus", OPTION_TEXT, FIELD(watch.prometheus), "FILE",
     "Keep this file up to date for node_exporter"},
    {"tensorboard", OPTION_TEXT, FIELD(watch.tensorboard), "DIR",
     "Write steps a second and the wait there, for TensorBoard"},
    {0},
};

/* Options that are converted before the recorder gets them. */
struct typed_options {
    int64_t pid;
    double duration_seconds;
    const char *job_id;
};

#define TYPED(field) offsetof(struct typed_options, field)
static const struct option TYPED_OPTIONS[] = {
    {"pid", OPTION_INTEGER, TYPED(pid), "PID",
     "Attach to this running process and its descendants (ptrace, bpf)", .minimum = 1,
     .maximum = INT32_MAX},
    {"duration", OPTION_NUMBER, TYPED(duration_seconds), "SECONDS",
     "With --pid: stop recording after this long (default: on Ctrl-C)", .minimum = 0.001,
     .maximum = 1e9},
    {"job-id", OPTION_TEXT, TYPED(job_id), "ID",
     "Join other recorders with this id (default: the launcher's)"},
    {0},
};

static void tell_attached(const struct recorder_options *options, const char *program)
{
    command_note("recording %s (pid %d) %s%s; Ctrl-C stops the recording and not the job", program,
                 options->pid, options->duration_ns ? "for " : "until it ends",
                 options->duration_ns ? units_seconds(seconds_from_ns(options->duration_ns)).text
                                      : "");
}

static void tell_moved(const struct trace_place *place)
{
    command_warn("%s, so this job is recorded in %s", place->why_elsewhere.message,
                 place->directory);
}

static void tell_stall(const char *notice)
{
    command_note("%s", notice);
}

static void warn(const char *text)
{
    command_warn("%s", text);
}

/* A mistake had better show now than in a week. */
static bool check_dashboards(const struct watch_options *watch, struct error *error)
{
    char path[PATH_JOINED_MAX];
    if (watch->tensorboard) {
        snprintf(path, sizeof path, "%s/events", watch->tensorboard);
        file_make_parents(path);
        path[strlen(path) - strlen("events")] = '\0';
        if (access(path, W_OK) != 0)
            return error_system(error, errno, "cannot write in %s", watch->tensorboard);
    }
    if (!watch->prometheus)
        return true;
    snprintf(path, sizeof path, "%.*s.", (int)(path_name(watch->prometheus) - watch->prometheus),
             watch->prometheus);
    if (!text_ends_with(watch->prometheus, ".prom"))
        command_warn("node_exporter reads only files whose names end in .prom");
    return own_file_check(watch->prometheus, "give --prometheus another name", error) &&
           (access(path, W_OK) == 0 ||
            error_system(error, errno, "cannot write %s", watch->prometheus));
}

/* Gives what is wrong with the options, or NULL. */
static const char *convert_options(const struct typed_options *typed, size_t operand_count,
                                   struct recorder_options *options)
{
    options->pid = (pid_t)typed->pid;
    options->duration_ns = (int64_t)(typed->duration_seconds * 1e9);
    options->attached = tell_attached;
    if (operand_count == 0 && !options->pid)
        return "give the command to record, after --, or a running process with --pid";
    if (operand_count > 0 && options->pid)
        return "give a command or --pid, not both";
    if (options->duration_ns && !options->pid)
        return "--duration needs --pid; a command is recorded to its end";
    if ((options->watch.prometheus && !*options->watch.prometheus) ||
        (options->watch.tensorboard && !*options->watch.tensorboard))
        return "--prometheus and --tensorboard each need a path";
    if (typed->job_id && !options->output)
        return "--job-id needs -o, the directory that is shared";
    return NULL;
}

static void name_by_time(char *name, size_t size)
{
    struct tm now;
    size_t length =
        strftime(name, size, "feedscope-%Y%m%d-%H%M%S", localtime_r(&(time_t){time(NULL)}, &now));
    snprintf(name + length, size - length, ".trace");
    /* Making it is what reserves it, among recorders that start in the same second. */
    for (int number = 2; mkdir(name, 0700) != 0 && errno == EEXIST; number++)
        snprintf(name + length, size - length, "-%d.trace", number);
}

/* A shell treats a command that died of SIGINT differently from one that exited with 130. */
static int end_as_job_did(const struct end_record *end)
{
    if (end->signal == NOT_KNOWN)
        return end->exit_code == NOT_KNOWN ? STATUS_OWN_FAILURE : (int)end->exit_code;
    int number = (int)end->signal;
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, number);
    fflush(NULL);
    /* Open MPI's mpirun follows its SIGTERM with SIGKILL after a second, or as soon as one rank has
     * ended. Waiting leaves the whole second to the other ranks' recorders. */
    if (number == SIGTERM && getenv("OMPI_COMM_WORLD_SIZE"))
        sleep(1);
    prctl(PR_SET_DUMPABLE, 0); /* our core must not replace the job's */
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &signals, NULL);
    raise(number);
    return STATUS_SIGNAL_BASE + number;
}

static int record(struct recorder_options *options, const char *job_id, void *own_options,
                  void (*tell)(const struct finished_recording *recording))
{
    struct error error;
    if (!recorder_prepare(options, &error) || !check_dashboards(&options->watch, &error)) {
        command_fail(&error);
        return STATUS_OWN_FAILURE;
    }
    char default_name[64] = "";
    struct rank_group rank_group = rank_group_find(job_id);
    /* Ranks, and the attempts of a job that is requeued, must all arrive at the same name. */
    if (!options->output && !rank_group.is_shared) {
        options->force = false;
        if (!rank_group.identity.scheduler_id[0]) {
            name_by_time(default_name, sizeof default_name);
            options->output = default_name;
        }
    }
    options->releases_descriptors = true;
    options->moved = tell_moved;
    options->rank_group = &rank_group;
    if (options->content == CONTENT_TEXT && rank_group.identity.rank <= 0)
        command_warn("the trace will hold the first %d bytes of all that the job reads, writes, "
                     "sends and receives, so protect it as you would the data",
                     CONTENT_TEXT_BYTES);
    struct recorder_result result;
    bool ok = recorder_run(options, &result, &error);
    options->rank_group = NULL;
    /* The job's status is what counts, even if nobody reads our messages or they fill a file. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (!result.job_ran) {
        if (default_name[0])
            rmdir(default_name);
        options->output = NULL;
        command_fail(&error);
        return !result.exec_failed    ? STATUS_OWN_FAILURE
               : error.code == ENOENT ? STATUS_NOT_FOUND
                                      : STATUS_NOT_EXECUTABLE;
    }
    if (!ok)
        command_warn("%s", error.message);
    if (result.is_last) {
        char own_file[PATH_JOINED_MAX];
        trace_place_path(&result.place, own_file);
        dataset_survey_add(result.place.absolute, own_file, result.end.time_ns);
    }
    struct finished_recording finished = {result.place.directory, &result, own_options};
    if (result.is_last)
        tell(&finished);
    else if (rank_group.identity.rank < 0)
        recording_tell_totals(&finished);
    options->output = NULL;
    return options->pid ? STATUS_OK : end_as_job_did(&result.end);
}

int recording_run(const struct command *command, char **arguments, struct option_group options,
                  bool refreshes_report, void (*tell)(const struct finished_recording *recording))
{
    struct recorder_options recorder = {.watch = {.tell_stall = tell_stall, .warn = warn}};
    char program[PATH_MAX];
    struct error ignored;
    if (refreshes_report && install_find_self(program, &ignored))
        recorder.watch.refresher = program;
    struct typed_options typed = {0};
    const char *content_bytes = NULL;
    const struct option_group groups[] = {{OPTIONS, &recorder},
                                          {TRACING_OPTIONS, &recorder},
                                          {CONTENT_BYTES_OPTIONS, (void *)&content_bytes},
                                          {TYPED_OPTIONS, &typed},
                                          {FILTER_OPTIONS, &recorder.filter},
                                          options,
                                          {0}};
    struct parsed_arguments parsed;
    int status = STATUS_OK;
    if (!command_parse(command, groups, arguments, &parsed, &status))
        return status;
    recorder.command = (char *const *)parsed.operands.items;
    const char *misuse = convert_options(&typed, parsed.operands.count, &recorder)
                             ?: recording_take_content_bytes(content_bytes, &recorder);
    status = misuse ? command_misuse(command, "%s", misuse)
                    : record(&recorder, typed.job_id, options.values, tell);
    options_free(groups, &parsed);
    return status;
}

void recording_tell_next(const char *introduction, const char *command, const char *trace)
{
    fprintf(stderr, "%s feedscope %s %s", introduction, command, trace[0] == '-' ? "./" : "");
    text_write_word(stderr, trace);
    fputc('\n', stderr);
}

void recording_tell_totals(const struct finished_recording *recording)
{
    const struct counters *totals = &recording->result->totals;
    char whose[48] = "";
    int32_t rank = recording->result->place.identity.rank;
    if (rank >= 0 && !rank_is_within_node(rank))
        snprintf(whose, sizeof whose, "rank %d ended last, with ", rank);
    command_note("%s%s: %s read in %s, %s written", whose,
                 units_plural(totals->events, "event").text, units_bytes(totals->bytes_read).text,
                 units_plural(totals->reads, "request").text,
                 units_bytes(totals->bytes_written).text);
    recording_tell_next("feedscope: for the rest:", "summary", recording->result->place.directory);
}
