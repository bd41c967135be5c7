#include "report/report_file.h"

#include "base/file.h"
#include "base/own_file.h"
#include "base/path.h"
#include "report/report.h"
#include "trace/format.h"

#include <errno.h>
#include <sys/stat.h>

bool report_file_check(const char *output, bool force, const char *const *inputs, size_t count,
                       struct error *error)
{
    struct stat status;
    if (stat(output, &status) != 0)
        return errno == ENOENT || error_system(error, errno, "cannot write %s", output);
    if (S_ISDIR(status.st_mode))
        return error_set(error, "%s is a directory; give -o the name of a file", output);
    char resolved[PATH_MAX];
    bool is_trace = realpath(output, resolved) && (text_ends_with(resolved, TRACE_EXTENSION) ||
                                                   text_ends_with(resolved, ".darshan"));
    for (size_t i = 0; i < count; i++) {
        struct stat input;
        is_trace |= stat(inputs[i], &input) == 0 && input.st_dev == status.st_dev &&
                    input.st_ino == status.st_ino;
    }
    if (is_trace)
        return error_set(error, "%s is a trace; choose another -o", output);
    return force ||
           own_file_check(output, "choose another name, or replace it with --force", error);
}

bool report_file_make(struct buffer *page, const struct explanation *explanation,
                      int64_t deadline_ns, struct error *error)
{
    const struct summary *summary = &explanation->summary;
    struct overview overview;
    bool ok = overview_compute(&overview, explanation->selection, summary, &summary->loop,
                               deadline_ns, error) &&
              (report_render(page, explanation, &overview) || error_no_memory(error));
    overview_free(&overview);
    return ok;
}

bool report_file_write(const char *path, const struct explanation *explanation, int64_t deadline_ns,
                       struct error *error)
{
    struct buffer page = {0};
    bool ok = report_file_make(&page, explanation, deadline_ns, error) &&
              file_replace(path, page.bytes, page.size, error);
    buffer_free(&page);
    return ok;
}
