#include "system/fault_events.h"

#include "base/array.h"

#include <errno.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Each user may lock 516 KiB for each CPU in such rings. This holds 2,000 timed faults. */
enum { RING_BYTES = 128 * 1024 };

/* By the kind of event. The last one owns the ring. */
static const uint64_t COUNTERS[FAULT_EVENTS_DESCRIPTORS] = {
    PERF_COUNT_SW_PAGE_FAULTS, PERF_COUNT_SW_PAGE_FAULTS_MIN, PERF_COUNT_SW_PAGE_FAULTS_MAJ};

struct fault_events {
    pid_t tid;
    int descriptors[FAULT_EVENTS_DESCRIPTORS];
    uint64_t ids[FAULT_EVENTS_DESCRIPTORS];
    struct perf_event_mmap_page *ring;
    /* The record that was taken last. perf_event_open(2) gives the layouts. */
    struct {
        struct perf_event_header header;
        union {
            struct {
                uint64_t time_ns, address, id;
            } sample;
            struct {
                uint32_t pid, tid;
                uint64_t start, size, offset;
                char path[PATH_MAX + 8];
            } mapping;
        };
    } record;
};

static int open_counter(pid_t tid, int kind)
{
    struct perf_event_attr settings = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof settings,
        .config = COUNTERS[kind],
        .sample_period = 1,
        .sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID,
        .exclude_kernel = true,
        .exclude_hv = true,
        .mmap = kind == FAULT_ENDED_MAJOR,
        .mmap_data = kind == FAULT_ENDED_MAJOR,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
    };
    return (int)syscall(SYS_perf_event_open, &settings, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

static size_t mapped_bytes(void)
{
    return RING_BYTES + (size_t)getpagesize();
}

static bool add_counter(struct fault_events *events, pid_t tid, int kind)
{
    int descriptor = events->descriptors[kind] = open_counter(tid, kind);
    if (descriptor < 0 || ioctl(descriptor, PERF_EVENT_IOC_ID, &events->ids[kind]) != 0)
        return false;
    if (kind != FAULT_ENDED_MAJOR)
        return ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT,
                     events->descriptors[FAULT_ENDED_MAJOR]) == 0;
    void *ring = mmap(NULL, mapped_bytes(), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    events->ring = ring == MAP_FAILED ? NULL : ring;
    return events->ring != NULL;
}

struct fault_events *fault_events_open(pid_t tid)
{
    struct fault_events *events = calloc(1, sizeof *events);
    if (!events)
        return NULL;
    memset(events->descriptors, -1, sizeof events->descriptors);
    events->tid = tid;
    if (add_counter(events, tid, FAULT_ENDED_MAJOR))
        return events;
    int failure = errno;
    fault_events_close(events);
    errno = failure;
    return NULL;
}

void fault_events_close(struct fault_events *events)
{
    if (!events)
        return;
    if (events->ring)
        munmap(events->ring, mapped_bytes());
    for (size_t i = 0; i < FAULT_EVENTS_DESCRIPTORS; i++)
        if (events->descriptors[i] >= 0)
            close(events->descriptors[i]);
    free(events);
}

/* They are closed, since even a disabled counter slows every fault on the machine a little. */
bool fault_events_set_timing(struct fault_events *events, bool is_on)
{
    if (is_on && add_counter(events, events->tid, FAULT_ENDED_MINOR) &&
        add_counter(events, events->tid, FAULT_BEGAN))
        return true;
    for (int kind = FAULT_BEGAN; kind <= FAULT_ENDED_MINOR; kind++) {
        if (events->descriptors[kind] >= 0)
            close(events->descriptors[kind]);
        events->descriptors[kind] = -1;
    }
    return false;
}

static void copy_from_ring(const struct perf_event_mmap_page *ring, void *to, size_t size)
{
    const char *data = (const char *)ring + ring->data_offset;
    size_t start = ring->data_tail % RING_BYTES, first = MIN(size, RING_BYTES - start);
    memcpy(mempcpy(to, data + start, first), data, size - first);
}

static bool take_record(struct fault_events *events)
{
    struct perf_event_mmap_page *ring = events->ring;
    if (__atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE) == ring->data_tail)
        return false;
    struct perf_event_header header;
    copy_from_ring(ring, &header, sizeof header);
    copy_from_ring(ring, &events->record, MIN(header.size, sizeof events->record - 1));
    __atomic_store_n(&ring->data_tail, ring->data_tail + header.size, __ATOMIC_RELEASE);
    return true;
}

bool fault_events_next(struct fault_events *events, struct fault_event *event)
{
    while (take_record(events)) {
        __auto_type record = &events->record;
        if (record->header.type == PERF_RECORD_SAMPLE) {
            uint64_t id = record->sample.id;
            event->kind = id == events->ids[FAULT_BEGAN]         ? FAULT_BEGAN
                          : id == events->ids[FAULT_ENDED_MAJOR] ? FAULT_ENDED_MAJOR
                                                                 : FAULT_ENDED_MINOR;
            event->time_ns = (int64_t)record->sample.time_ns;
            event->address = record->sample.address;
            return true;
        }
        if (record->header.type == PERF_RECORD_MMAP) {
            const char *path = record->mapping.path;
            bool is_file = path[0] == '/' && path[1] != '/'; /* not "//anon" or "[heap]" */
            event->kind = FAULT_MAPPING;
            event->mapping = (struct file_mapping){record->mapping.start,
                                                   record->mapping.start + record->mapping.size,
                                                   record->mapping.offset, is_file ? path : ""};
            return true;
        }
        if (record->header.type == PERF_RECORD_LOST) {
            event->kind = FAULTS_LOST;
            return true;
        }
    }
    return false;
}
