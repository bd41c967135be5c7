#include "capture/recorder/http_requests.h"

#include <stdio.h>

/* The job can send anything, so every number is bounded. */
static int64_t time_before(const struct http_request_record *request, int64_t ns)
{
    return request->origin.time_ns - MIN(MAX(ns, 0), request->origin.time_ns);
}

static void add(struct intake *intake, struct operation operation)
{
    operation.op = CALL_KINDS[operation.call].op;
    operation.layer = LAYER_OBJECT;
    operation.target = NO_FILE;
    intake_add_operations(intake, &operation, 1);
}

void http_request_add(struct intake *intake, const struct http_request_record *request)
{
    const char *scheme_end = strstr(request->url, "://");
    if (intake->no_network || !scheme_end || request->url[0] == '/')
        return;
    struct operation operation = {
        .call = CALL_HTTP_CONNECT,
        .start_ns = time_before(request, request->began_ns),
        .offset = NO_OFFSET,
        .thread = intake_thread_of(intake, request->origin),
    };
    if (request->connect_ns > 0 || !request->is_data) {
        char host[PATH_MAX];
        snprintf(host, sizeof host, "%.*s", (int)(strchrnul(scheme_end + 3, '/') - request->url),
                 request->url);
        operation.file = intake_remote(intake, host, FILE_HOST, NOT_KNOWN);
    }
    int64_t lasted_ns = request->origin.time_ns - operation.start_ns;
    operation.end_ns = operation.start_ns + MIN(MAX(request->connect_ns, 0), lasted_ns);
    if (request->connect_ns > 0)
        add(intake, operation);

    operation.call = request->is_data ? CALL_GET : CALL_HTTP_OTHER;
    operation.end_ns = request->origin.time_ns;
    operation.detail =
        request_detail(request->status, request->retries,
                       time_before(request, request->replied_ns) - operation.start_ns);
    if (request->is_data) {
        operation.file = intake_remote(intake, request->url, FILE_OBJECT, request->object_bytes);
        operation.offset = MAX(request->offset, NO_OFFSET);
        operation.result = MIN(MAX(request->bytes_received, 0), INT64_C(1) << 50);
        operation.bytes_asked = (uint64_t)MAX(request->bytes_offered, operation.result);
        operation.storage_bytes = (uint64_t)operation.result;
    }
    add(intake, operation);
}
