#include "capture/stacks/outbox.h"

#include <stdio.h>

bool outbox_add(struct outbox *outbox, const struct record *record)
{
    pthread_mutex_lock(&outbox->lock);
    struct buffer *records = &outbox->records;
    size_t before = records->size;
    record_encode(record, records);
    bool ok = !records->failed;
    records->size = ok ? records->size : before;
    records->failed = false;
    outbox->total_bytes += record->kind == RECORD_PEEK ? 0 : records->size - before;
    outbox->waiting_bytes = records->size;
    pthread_mutex_unlock(&outbox->lock);
    return ok;
}

void outbox_note_trouble(struct outbox *outbox, enum stack_trouble trouble, pid_t pid,
                         const char *cause)
{
    static const char *const TROUBLES[][2] = {
        [TROUBLE_NO_STACKS] = {"stacks", "was sampled without its Python stacks"},
        [TROUBLE_NO_CALLS] = {"thread-calls", "was sampled without what its threads waited for"},
        [TROUBLE_NO_CLOCKS] = {"thread-clocks", "was sampled without its threads' CPU times"},
        [TROUBLE_TOO_MANY] = {"sampled-threads", "had threads that were not sampled"},
    };
    if (outbox->noted_troubles >> trouble & 1)
        return;
    outbox->noted_troubles |= 1U << trouble;
    char text[1024];
    snprintf(text, sizeof text, "%s: a process (first pid %d) %s: %.800s", TROUBLES[trouble][0],
             pid, TROUBLES[trouble][1], cause);
    outbox_add(outbox, &(struct record){RECORD_SETTING, .setting = {"fallback", text}});
}

void outbox_take(struct outbox *outbox, struct buffer *records)
{
    struct buffer empty = {records->bytes, 0, records->capacity};
    pthread_mutex_lock(&outbox->lock);
    *records = outbox->records;
    outbox->records = empty;
    outbox->waiting_bytes = 0;
    pthread_mutex_unlock(&outbox->lock);
}

void outbox_free(struct outbox *outbox)
{
    pthread_mutex_destroy(&outbox->lock);
    buffer_free(&outbox->records);
}
