#include "cli/run_report.h"

#include "base/file.h"
#include "base/path.h"
#include "command/command.h"
#include "query/input.h"
#include "query/views/diagnosis_records.h"
#include "render/text.h"
#include "report/report_file.h"
#include "system/machine.h"
#include "system/process.h"
#include "trace/directory.h"
#include "trace/side_files.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>

/* A refresh takes at most this part of the memory that is free. */
enum { FREE_MEMORY_PARTS = 4 };

static bool is_free(const char *path)
{
    struct stat status;
    return lstat(path, &status) != 0 || trace_is_own_report(path);
}

/* The job or the user may have a file with the report's name. */
static void name_report(const char *directory, char path[PATH_JOINED_MAX])
{
    const char *slash = text_ends_with(directory, "/") ? "" : "/";
    char taken[PATH_JOINED_MAX];
    snprintf(path, PATH_JOINED_MAX, "%s%s" TRACE_REPORT_NAME, directory, slash);
    if (is_free(path))
        return;
    memcpy(taken, path, sizeof taken);
    snprintf(path, PATH_JOINED_MAX, "%s%s" TRACE_SECOND_REPORT_NAME, directory, slash);
    for (int number = 2; !is_free(path); number++)
        snprintf(path, PATH_JOINED_MAX, "%s%s" TRACE_NUMBERED_REPORT_NAME, directory, slash,
                 number);
    command_note("%s was not written by feedscope, so the report gets another name", taken);
}

bool run_report_write(const char *trace, const struct explanation *explanation, int64_t deadline_ns)
{
    char path[PATH_JOINED_MAX];
    name_report(trace, path);
    struct error error;
    if (!report_file_write(path, explanation, deadline_ns, &error)) {
        if (error.code != ETIMEDOUT)
            command_warn("%s", error.message);
        return false;
    }
    fputs("Report: ", stderr);
    text_write(stderr, path);
    fputc('\n', stderr);
    return true;
}

/* The recorder ends the refresh with SIGTERM, which must not leave half a file behind. */
static void allow_ending(bool allows)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigprocmask(allows ? SIG_UNBLOCK : SIG_BLOCK, &signals, NULL);
}

int run_report_refresh(const char *recorder_file)
{
    signal(SIGTERM, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    allow_ending(true);
    process_give_way(machine_available_bytes() / FREE_MEMORY_PARTS);
    char trace[PATH_JOINED_MAX], path[PATH_JOINED_MAX];
    snprintf(trace, sizeof trace, "%.*s", (int)(path_name(recorder_file) - recorder_file),
             recorder_file);
    struct job_input input;
    struct explanation explanation = {0};
    struct buffer records = {0}, page = {0};
    struct error error;
    bool ok = job_input_open(&input, (const char *[]){trace}, 1, &SELECT_QUICKLY, &error) &&
              job_input_explain(&input, &explanation, 0, &error);
    if (ok) {
        diagnosis_records_put(&records, &explanation);
        side_file_write(recorder_file, SIDE_DIAGNOSIS, &records, true);
    }
    ok = ok && report_file_make(&page, &explanation, 0, &error);
    allow_ending(false);
    name_report(trace, path);
    ok = ok && file_replace(path, page.bytes, page.size, &error);
    buffer_free(&records);
    buffer_free(&page);
    explanation_free(&explanation);
    job_input_close(&input);
    return ok ? STATUS_OK : command_fail(&error);
}
