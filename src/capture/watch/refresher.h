/* Running the program that brings the report and the findings up to date, while the job runs. It is
 * a process of its own, so its memory is given back and its failure harms nothing. */
#ifndef FEEDSCOPE_CAPTURE_WATCH_REFRESHER_H
#define FEEDSCOPE_CAPTURE_WATCH_REFRESHER_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Zeroed, it has never run. Times are the recorder's ages. */
struct refresher {
    pid_t child; /* or 0 */
    int64_t last_ns, cost_ns;
    int64_t wanted_ns; /* if it is not 0, a refresh is due by then whatever it costs */
};

/* Also reaps the last one. */
bool refresher_is_due(struct refresher *refresher, int64_t now_ns);
void refresher_start(struct refresher *refresher, const char *program, const char *path,
                     int64_t now_ns);
void refresher_stop(struct refresher *refresher);

#endif
