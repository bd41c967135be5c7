#include "system/mappings.h"

#include "base/random.h"
#include "system/proc_text.h"

#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { PROBES = 1024, FEWEST_RESIDENT = 48 };

/* Bits of an entry of /proc/PID/pagemap. */
#define PAGE_IS_PRESENT (UINT64_C(1) << 63)
#define PAGE_IS_FILES (UINT64_C(1) << 61)
#define PAGE_IS_EXCLUSIVE (UINT64_C(1) << 56)

struct mapping {
    uint64_t start, end;
    const char *rest; /* of its line, which begins with permissions such as "rw-p" */
    size_t rest_length;
};

static bool next_mapping(const char **text, struct mapping *mapping)
{
    char *end;
    mapping->start = strtoull(*text, &end, 16);
    if (*end != '-')
        return false;
    mapping->end = strtoull(end + 1, &end, 16);
    mapping->rest = end + (*end == ' ');
    *text = strchrnul(end, '\n');
    mapping->rest_length = (size_t)(*text - mapping->rest);
    return mapping->rest_length > strlen("rw-p");
}

bool mappings_visit_files(pid_t pid, struct buffer *scratch,
                          void (*visit)(void *context, const struct file_mapping *mapping),
                          void *context)
{
    const char *text = proc_read(scratch, "/proc/%d/maps", pid) ?: "";
    bool has_any = *text != '\0';
    for (struct mapping mapping; next_mapping(&text, &mapping);) {
        const char *start = memchr(mapping.rest, '/', mapping.rest_length);
        if (!start)
            continue;
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s", (int)(text - start), start);
        uint64_t offset = strtoull(mapping.rest + strlen("rw-p"), NULL, 16);
        visit(context, &(struct file_mapping){mapping.start, mapping.end, offset, path});
    }
    return has_any;
}

uint32_t mappings_find_code(pid_t pid, struct buffer *scratch, const char *const *parts,
                            size_t count)
{
    const char *text = proc_read(scratch, "/proc/%d/maps", pid) ?: "";
    uint32_t found = 0;
    for (struct mapping mapping; next_mapping(&text, &mapping);)
        for (size_t i = 0; mapping.rest[2] == 'x' && i < count; i++)
            if (memmem(mapping.rest, mapping.rest_length, parts[i], strlen(parts[i])))
                found |= UINT32_C(1) << i;
    return found;
}

/* 0 unless it is writable and private, and maps no file. */
static uint64_t heap_pages_of(const struct mapping *mapping)
{
    bool is_heap =
        memcmp(mapping->rest, "rw-p", 4) == 0 && !memchr(mapping->rest, '/', mapping->rest_length);
    return is_heap ? (mapping->end - mapping->start) / (uint64_t)getpagesize() : 0;
}

double mappings_shared_share(pid_t pid, struct buffer *scratch)
{
    const char *const maps = proc_read(scratch, "/proc/%d/maps", pid) ?: "";
    struct mapping mapping;
    uint64_t pages = 0;
    for (const char *text = maps; next_mapping(&text, &mapping);)
        pages += heap_pages_of(&mapping);
    int pagemap = open(proc_path(pid, "pagemap").text, O_RDONLY | O_CLOEXEC);
    if (pagemap < 0)
        return NAN;

    /* One page is drawn from each stretch, so that no layout of memory keeps time with them. */
    struct random random = {0};
    uint64_t stretch = howmany(pages, PROBES), probes = 0, passed = 0;
    uint64_t next = random_below(&random, stretch), resident = 0, shared = 0;
    for (const char *text = maps; next_mapping(&text, &mapping);) {
        uint64_t own = heap_pages_of(&mapping), first = mapping.start / (uint64_t)getpagesize();
        for (; next < passed + own; next = ++probes * stretch + random_below(&random, stretch)) {
            uint64_t entry;
            off_t place = (off_t)((first + next - passed) * sizeof entry);
            if (pread(pagemap, &entry, sizeof entry, place) == sizeof entry &&
                (entry & (PAGE_IS_PRESENT | PAGE_IS_FILES)) == PAGE_IS_PRESENT) {
                resident++;
                shared += !(entry & PAGE_IS_EXCLUSIVE);
            }
        }
        passed += own;
    }
    close(pagemap);
    return resident >= FEWEST_RESIDENT ? (double)shared / (double)resident : NAN;
}
