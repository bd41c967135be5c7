/* Prints a trace's reads and gaps through the public API, as a user's program would. */
#include <feedscope/trace.h>

#include <inttypes.h>
#include <stdio.h>

int main(int count, char **words)
{
    struct feedscope_error error;
    struct feedscope_trace *trace = feedscope_trace_open(count > 1 ? words[1] : "", &error);
    if (!trace) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    printf("program %s\n", feedscope_trace_setting(trace, "argument", 0));

    /* A program built when the struct was shorter gets only what it has room for. */
    struct feedscope_event old = {.size = offsetof(struct feedscope_event, host), .pid = -7};
    if (feedscope_trace_next(trace, &old, NULL) != 1 || old.pid != -7 || old.start_ns <= 0)
        return 3;

    struct feedscope_event event = {.size = sizeof event};
    int status;
    while ((status = feedscope_trace_next(trace, &event, &error)) == 1)
        if (event.has_fingerprint)
            printf("%s %s %" PRId64 " %" PRIu64 " %016" PRIx64 "\n", event.op, event.path,
                   event.offset, event.bytes_moved, event.fingerprint);
    const char *gap;
    for (size_t i = 0; (gap = feedscope_trace_gap(trace, i)); i++)
        printf("gap %s\n", gap);
    feedscope_trace_close(trace);
    return status != 0;
}
