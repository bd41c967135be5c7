#include "trace/gap.h"

#include "base/units.h"

#include <stdio.h>

/* In a sentence, # stands for the count and @ for the subject. */
static const struct cause {
    const char *name;
    const char *noun; /* what the count counts; NULL for bytes, and "" for a bare number */
    const char *sentence;
} CAUSES[GAP_CAUSE_COUNT] = {
    [GAP_UNKNOWN] = {"unknown", "",
                     "something is missing; a later version of feedscope can say what"},
    [GAP_DROPPED] = {"dropped", "event",
                     "# lost, because the recorder fell behind or too many threads needed a "
                     "buffer; a larger --buffer-size helps"},
    [GAP_WRITE_FAILED] = {"write-failed", "event",
                          "# lost, because the trace could not be written: @"},
    [GAP_SIZE_LIMIT] = {"size-limit", "event",
                        "the trace reached --max-size: # after that are in the totals, but not in "
                        "the events, sizes or workers"},
    [GAP_STATIC] = {"static-program", "process",
                    "@ (#) was not traced: it is statically linked, so it loads no preload "
                    "library; --tracer ptrace or --tracer bpf would see it"},
    [GAP_NOT_ATTACHED] = {"not-attached", "process",
                          "@ (#) was not traced: it is setuid, ran as another user or in another "
                          "container, or ended as it started; --tracer bpf would see it"},
    [GAP_SURVIVOR] = {"survivor", "", "@ (pid #) outlived the command and runs on untraced"},
    [GAP_ASYNC_IO] = {"async-io", "",
                      "the job set up @, whose reads and writes were not seen; --tracer bpf would "
                      "see them if they go through io_uring"},
    [GAP_UNFINISHED] = {"unfinished", "",
                        "@ is unfinished: its recorder is still running, was killed or ran out of "
                        "disk, or the file was cut off"},
    [GAP_DAMAGED] = {"damaged", NULL, "@ is damaged or cut off: # skipped, whole chunks kept"},
    [GAP_MAPPED] = {"mapped", "data file",
                    "the job mapped # into memory, such as @; reads through a mapping are page "
                    "faults, which this recording does not have"},
    [GAP_UNSEEN_READS] = {"unseen-reads", NULL,
                          "the kernel counted # of reads that did not go through libc's functions; "
                          "--tracer ptrace or --tracer bpf would see them"},
    [GAP_UNSEEN_WRITES] = {"unseen-writes", NULL,
                           "the kernel counted # of writes that did not go through libc's "
                           "functions; --tracer ptrace or --tracer bpf would see them"},
    [GAP_MARKS_DROPPED] = {"marks-dropped", "mark",
                           "# lost, because the job made them faster than the recorder took them; "
                           "steps and waits are too low"},
    [GAP_MID_RUN] = {"mid-run", "",
                     "recording began while @ was running, so its earlier calls, its steps and "
                     "waits, and where its epochs begin are not known"},
    [GAP_PARTIAL_COUNTERS] = {"partial-counters", "",
                              "Darshan's module @ is partial: it ran out of memory and left files "
                              "out, so the totals are too low; raise DARSHAN_MODMEM, and "
                              "MAX_RECORDS in Darshan's configuration"},
    [GAP_PARTIAL_MODULE] = {"partial-module", "",
                            "Darshan's module @ is partial: it ran out of memory and left records "
                            "out"},
    [GAP_NEWER_COUNTERS] = {"newer-module", "",
                            "Darshan's module @, so it is left out and the totals are too low"},
    [GAP_NEWER_MODULE] = {"newer-module", "", "Darshan's module @, so it is left out"},
    [GAP_PARTIAL_EVENTS] = {"partial-events", "",
                            "@, so the events are partial; the totals come from the counters and "
                            "have them all"},
    [GAP_UNKNOWN_COUNTERS] = {"unknown-counters", "record",
                              "Darshan's module @ does not know the requests or bytes of #, so "
                              "the totals are too low"},
    [GAP_SHARED_COUNTERS] = {"shared-counters", "request",
                             "Darshan counted # for all ranks together, and this rank's share of "
                             "them is left out"},
    [GAP_LEFT_OUT] = {"left-out", "call", "# had to be left out: @"},
    [GAP_UNFINISHED_LOG] = {"unfinished-log", "",
                            "@ is unfinished: its job was killed, or is still running"},
    [GAP_UNREADABLE] = {"unreadable-process", "process",
                        "the calls of @ (#) were not seen: it is a 32-bit program, forbids "
                        "inspection, or has another tracer"},
    [GAP_TRACER_KILLED] = {"tracer-killed", "", "the tracer's own process was killed, and @"},
    [GAP_CONTENT_DROPPED] = {"content-dropped", "transfer",
                             "for # the content could not be copied in full, so the fingerprint "
                             "covers less or is missing; a larger --buffer-size or a smaller "
                             "--content-bytes helps"},
    [GAP_THREADS_DROPPED] =
        {"threads-dropped", "thread",
         "# and what they started were not traced: the kernel had no memory to follow them"},
    [GAP_UNDECODED] = {"undecoded", "",
                       "@ that the bpf tracer does not decode, so what they moved is missing"},
    [GAP_MISSING_RANKS] =
        {"missing-ranks", "rank",
         "it lacks @; put feedscope after the launcher, so "
         "that it records on every host, and copy the hosts' traces together if they share no "
         "directory"},
};

static const struct cause *cause_of(const struct gap_record *gap)
{
    bool is_known = (uint64_t)gap->cause < GAP_CAUSE_COUNT && CAUSES[gap->cause].name;
    return &CAUSES[is_known ? gap->cause : GAP_UNKNOWN];
}

const char *gap_name(const struct gap_record *gap)
{
    return cause_of(gap)->name;
}

struct gap_text gap_describe(const struct gap_record *gap)
{
    const struct cause *cause = cause_of(gap);
    struct units count = units_bytes((uint64_t)gap->count);
    if (cause->noun && *cause->noun)
        count = units_plural((uint64_t)gap->count, cause->noun);
    else if (cause->noun)
        snprintf(count.text, sizeof count.text, "%lld", (long long)gap->count);

    struct gap_text out = {""};
    size_t length = 0;
    for (const char *next = cause->sentence; *next; next++) {
        const char letter[] = {*next, '\0'};
        const char *piece = *next == '#' ? count.text : *next == '@' ? gap->subject : letter;
        size_t size = strnlen(piece, sizeof out.text / 2);
        memcpy(out.text + length, piece, size);
        length += size;
    }
    return out;
}
