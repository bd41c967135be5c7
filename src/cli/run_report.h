/* The report that `run` keeps in the trace's directory. */
#ifndef FEEDSCOPE_CLI_RUN_REPORT_H
#define FEEDSCOPE_CLI_RUN_REPORT_H

#include "diagnose/explanation.h"

/* Writes it, and says where. False if there is none. */
bool run_report_write(const char *trace, const struct explanation *explanation,
                      int64_t deadline_ns);

/* The whole of the process that a recorder starts now and then, for the trace that has its file. It
 * also leaves the findings beside that file. Gives the exit status. */
int run_report_refresh(const char *recorder_file);

#endif
