#include "workflow/report_file.h"

#include "base/file.h"
#include "output/report/report.h"

bool report_file_write(const char *path, const struct explanation *explanation, int64_t deadline_ns,
                       struct error *error)
{
    const struct summary *summary = &explanation->summary;
    struct overview overview;
    struct buffer page = {0};
    bool ok = overview_compute(&overview, explanation->selection, summary, &summary->loop,
                               deadline_ns, error) &&
              (report_render(&page, explanation, &overview) || error_no_memory(error)) &&
              file_replace(path, page.bytes, page.size, error);
    buffer_free(&page);
    overview_free(&overview);
    return ok;
}
