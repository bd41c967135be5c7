#include "analysis/io/endpoints.h"

#include "analysis/select/ordered.h"
#include "base/path.h"

#include <errno.h>

struct connection {
    uint32_t endpoint_plus_one;
    bool awaits_first_byte;
    int64_t last_ns; /* of a send or receive, or 0 before the first send */
};

struct pass {
    struct endpoints *endpoints;
    const struct catalog *catalog;
    struct connection *connections; /* by file */
};

static bool add_connection(struct pass *pass, const struct operation *connect)
{
    const char *path = catalog_path(pass->catalog, connect->file), *peer = strstr(path, "->");
    if (!peer || !text_starts_with(path, "tcp:") ||
        (connect->result < 0 && connect->result != -EINPROGRESS))
        return true;
    struct endpoints *endpoints = pass->endpoints;
    uint32_t id = names_intern(&endpoints->names, peer + 2, strlen(peer + 2));
    if (id == NAME_NONE || !ARRAY_EXTEND(&endpoints->list, (size_t)id + 1))
        return false;
    endpoints->list.items[id].name = names_text(&endpoints->names, id);
    endpoints->list.items[id].connections++;
    pass->connections[connect->file] = (struct connection){id + 1};
    return true;
}

static bool visit(void *context, const struct operation *operation)
{
    struct pass *pass = context;
    struct connection *connection = &pass->connections[operation->file];
    if (operation->op == OP_CONNECT)
        return add_connection(pass, operation);
    uint64_t bytes = operation_bytes_moved(operation);
    if (!connection->endpoint_plus_one || bytes == 0)
        return true;
    struct endpoint_use *use = &pass->endpoints->list.items[connection->endpoint_plus_one - 1];
    *(operation->op == OP_SEND ? &use->bytes_sent : &use->bytes_received) += bytes;
    if (operation->op == OP_RECEIVE && connection->last_ns == 0)
        return true;
    if (operation->op == OP_RECEIVE) {
        int64_t ns = operation->end_ns - connection->last_ns;
        use->exchanges += connection->awaits_first_byte;
        use->first_byte_ns = add_capped(use->first_byte_ns, connection->awaits_first_byte ? ns : 0);
        use->reply_ns = add_capped(use->reply_ns, ns);
    }
    connection->awaits_first_byte = operation->op == OP_SEND;
    connection->last_ns = MAX(connection->last_ns, operation->end_ns);
    return true;
}

static int most_received_first(const void *left, const void *right)
{
    const struct endpoint_use *a = left;
    const struct endpoint_use *b = right;
    return (a->bytes_received < b->bytes_received) - (a->bytes_received > b->bytes_received)
               ?: strcmp(a->name, b->name);
}

bool endpoints_compute(struct endpoints *endpoints, const struct selection *selection,
                       int64_t deadline_ns, struct error *error)
{
    *endpoints = (struct endpoints){0};
    size_t file_count = selection->catalog->files.count;
    struct pass pass = {endpoints, selection->catalog,
                        calloc(file_count + 1, sizeof *pass.connections)};
    struct selection sockets = *selection;
    memset(sockets.layers, 0, sizeof sockets.layers);
    sockets.layers[LAYER_SOCKET] = true;
    if ((sockets.files = malloc(file_count + 1)))
        memset(sockets.files, true, file_count + 1);
    bool ok = ((pass.connections && sockets.files) || error_no_memory(error)) &&
              selection_visit_in_order(&sockets, visit, &pass, deadline_ns, error);
    if (endpoints->list.count > 1)
        qsort(endpoints->list.items, endpoints->list.count, sizeof *endpoints->list.items,
              most_received_first);
    free(sockets.files);
    free(pass.connections);
    return ok;
}

void endpoints_free(struct endpoints *endpoints)
{
    ARRAY_FREE(&endpoints->list);
    names_free(&endpoints->names);
}
