/* Storing the HTTP requests that the probe reports as operations on objects. */
#ifndef FEEDSCOPE_CAPTURE_RECORDER_HTTP_REQUESTS_H
#define FEEDSCOPE_CAPTURE_RECORDER_HTTP_REQUESTS_H

#include "capture/intake/intake.h"

void http_request_add(struct intake *intake, const struct http_request_record *request);

#endif
