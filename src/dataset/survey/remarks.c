#include "dataset/survey/remarks.h"

#include <pthread.h>
#include <string.h>

bool remarks_add(remark_list *remarks, size_t input_id, const char *path, uint64_t offset,
                 const char *message, struct error *error)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    struct remark *remark = ARRAY_PUSH(remarks);
    if (remark)
        *remark = (struct remark){input_id, remarks->count, strdup(path), offset, strdup(message)};
    bool ok = remark && remark->path && remark->message;
    pthread_mutex_unlock(&lock);
    return ok || error_no_memory(error);
}

static int compare_remarks(const void *left_remark, const void *right_remark)
{
    const struct remark *left = left_remark;
    const struct remark *right = right_remark;
    if (left->input_id != right->input_id)
        return left->input_id < right->input_id ? -1 : 1;
    return left->arrival < right->arrival ? -1 : 1;
}

void remarks_sort(remark_list *remarks)
{
    if (remarks->count > 1)
        qsort(remarks->items, remarks->count, sizeof *remarks->items, compare_remarks);
}

void remarks_free(remark_list *remarks)
{
    for (size_t i = 0; i < remarks->count; i++) {
        free(remarks->items[i].path);
        free(remarks->items[i].message);
    }
    ARRAY_FREE(remarks);
}
