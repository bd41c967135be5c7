#include "analysis/io/remote_reads.h"

#include <stdio.h>

static void add_request(struct request_sums *sums, const struct operation *request)
{
    sums->count++;
    sums->bytes += operation_bytes_moved(request);
    sums->ns += (double)(request->end_ns - request->start_ns);
    sums->first_byte_ns += (double)request_first_byte_ns(request->detail);
}

bool remote_reads_add(struct remote_reads *reads, const struct selection *selection,
                      const struct operation *operation)
{
    if (operation->op == OP_READ) {
        if (selection->categories[operation->file] != CATEGORY_DATASET)
            return true;
        add_request(&reads->all, operation);
        if (request_retries(operation->detail) > 0)
            add_request(&reads->retried, operation);
        reads->retries += (uint64_t)request_retries(operation->detail);
        reads->abandoned_bytes +=
            operation->bytes_asked - MIN(operation_bytes_moved(operation), operation->bytes_asked);
        return true;
    }
    uint64_t *place = map_insert(&reads->host_places, operation->file);
    if (!place || !ARRAY_EXTEND(&reads->by_host, reads->host_places.count))
        return false;
    *place = *place ?: reads->host_places.count;
    struct host_requests *host = &reads->by_host.items[*place - 1];
    int64_t status = request_status(operation->detail);
    if (operation->op == OP_CONNECT) {
        host->connections++;
        host->connect_ns += (double)(operation->end_ns - operation->start_ns);
    } else if (status == 429 || status == 503) {
        host->throttled++;
    } else {
        ++*(request_is_refused(status) ? &host->failed : &host->other_requests);
    }
    return true;
}

/* Each host is added once, for the first of the dataset's objects that it holds. */
static void add_host_of(struct remote_reads *reads, const struct catalog *catalog, const char *url)
{
    const char *scheme_end = strstr(url, "://");
    uint32_t file = scheme_end ? names_find(&catalog->paths, url,
                                            (size_t)(strchrnul(scheme_end + 3, '/') - url))
                               : NAME_NONE;
    const uint64_t *place = map_find(&reads->host_places, file);
    if (!place)
        return;
    struct host_requests *host = &reads->by_host.items[*place - 1], *sum = &reads->hosts;
    *sum = (struct host_requests){sum->connections + host->connections,
                                  sum->other_requests + host->other_requests,
                                  sum->throttled + host->throttled, sum->failed + host->failed,
                                  sum->connect_ns + host->connect_ns};
    *host = (struct host_requests){0};
}

static bool add_readahead(void *context, uint32_t recording, const struct record *record,
                          struct error *error)
{
    (void)recording;
    (void)error;
    struct remote_reads *reads = context;
    if (record->kind != RECORD_READAHEAD)
        return true;
    int64_t fetched = add_capped(0, record->readahead.fetched_bytes);
    int64_t used = MIN(add_capped(0, record->readahead.used_bytes), fetched);
    reads->ahead_bytes += (uint64_t)fetched;
    reads->used_bytes += (uint64_t)used;
    if (fetched - used > reads->most_wasted_bytes) {
        reads->most_wasted_bytes = fetched - used;
        reads->block_bytes = record->readahead.block_bytes;
        snprintf(reads->site, sizeof reads->site, "%s", record->readahead.site);
    }
    return true;
}

bool remote_reads_finish(struct remote_reads *reads, const struct selection *selection,
                         struct error *error)
{
    const struct catalog *catalog = selection->catalog;
    if (reads->all.count == 0)
        return true;
    for (uint32_t file = 0; file < catalog->files.count; file++)
        if (catalog->files.items[file].flags & FILE_OBJECT &&
            selection->categories[file] == CATEGORY_DATASET)
            add_host_of(reads, catalog, catalog_path(catalog, file));
    return source_visit_timed_records(selection->source, add_readahead, reads, error);
}

void remote_reads_free(struct remote_reads *reads)
{
    ARRAY_FREE(&reads->by_host);
    map_free(&reads->host_places);
}
