/* Reading the regions of one log into a job. */
#ifndef FEEDSCOPE_IMPORT_DARSHAN_REGIONS_H
#define FEEDSCOPE_IMPORT_DARSHAN_REGIONS_H

#include "import/darshan/job.h"

/* Reads the names and the modules of the log that the job has begun. */
bool darshan_read_regions(struct darshan_job *job, struct error *error);

#endif
