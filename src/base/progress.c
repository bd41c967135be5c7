#include "base/progress.h"

#include "base/clock.h"
#include "base/units.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define TERMINAL_PERIOD_NS (100 * NS_PER_MS)
#define LOG_PERIOD_NS (5 * NS_PER_SECOND)
#define ERASE_LINE "\r\033[K"

static int64_t period_ns(const struct progress *progress)
{
    return progress->on_terminal ? TERMINAL_PERIOD_NS : LOG_PERIOD_NS;
}

static struct units amount_text(const struct progress *progress, uint64_t amount)
{
    return progress->noun ? units_plural(amount, progress->noun) : units_bytes(amount);
}

static void draw(struct progress *progress, int64_t now_ns)
{
    uint64_t done = progress->done;
    double per_second = (double)done / seconds_from_ns(now_ns - progress->start_ns);
    char share[160] = "";
    char left[96] = "";
    if (progress->total > 0)
        snprintf(share, sizeof share, " of %s (%s)", amount_text(progress, progress->total).text,
                 units_share((double)done, (double)progress->total).text);
    if (done > 0 && done < progress->total)
        snprintf(left, sizeof left, ", %s left",
                 units_seconds((double)(progress->total - done) / per_second).text);
    char line[512];
    snprintf(line, sizeof line, "%s: %s%s, %s/s%s", progress->label,
             (progress->noun && *share ? units_count(done) : amount_text(progress, done)).text,
             share, (progress->noun ? units_count : units_bytes)((uint64_t)per_second).text, left);

    if (progress->on_terminal) {
        /* A line that wraps cannot be erased. */
        struct winsize window = {0};
        ioctl(fileno(progress->out), TIOCGWINSZ, &window);
        fprintf(progress->out, ERASE_LINE "%.*s", window.ws_col > 1 ? window.ws_col - 1 : 79, line);
    } else {
        fprintf(progress->out, "%s\n", line);
    }
    fflush(progress->out);
    progress->drawn = true;
}

void progress_begin(struct progress *progress, const char *label, uint64_t total, const char *noun)
{
    if (!progress)
        return;
    const char *terminal = getenv("TERM");
    progress->on_terminal = progress->out && isatty(fileno(progress->out)) &&
                            !(terminal && strcmp(terminal, "dumb") == 0);
    progress->label = label;
    progress->noun = noun;
    progress->total = total;
    progress->done = 0;
    progress->drawn = false;
    progress->start_ns = clock_monotonic_ns();
    progress->next_draw_ns = progress->start_ns + period_ns(progress);
}

bool progress_advance(struct progress *progress, uint64_t amount, struct error *error)
{
    if (!progress)
        return true;
    progress->done += amount;
    if (progress->out && progress->label) {
        int64_t now_ns = clock_monotonic_ns();
        int64_t due_ns = progress->next_draw_ns;
        if (now_ns >= due_ns && atomic_compare_exchange_strong(&progress->next_draw_ns, &due_ns,
                                                               now_ns + period_ns(progress)))
            draw(progress, now_ns);
    }
    if (!progress->cancelled)
        return true;
    error_format(error, 0, "interrupted");
    error->code = EINTR;
    return false;
}

void progress_clear(struct progress *progress)
{
    if (progress && progress->on_terminal && atomic_exchange(&progress->drawn, false)) {
        fputs(ERASE_LINE, progress->out);
        fflush(progress->out);
    }
}

void progress_end(struct progress *progress)
{
    if (!progress)
        return;
    if (progress->drawn && !progress->on_terminal)
        draw(progress, clock_monotonic_ns());
    progress_clear(progress);
    progress->drawn = false;
    progress->label = NULL;
}
