#include "capture/roster.h"

#include "base/file.h"
#include "capture/program.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { INSPECTED_PROCESSES = 4, INSPECTED_DESCRIPTORS = 256 };

struct member *roster_member(struct roster *roster, int32_t pid, bool is_foreign)
{
    uint64_t *index_plus_one =
        map_insert(&roster->index, (uint64_t)is_foreign << 32 | (uint32_t)pid);
    if (!index_plus_one ||
        (!*index_plus_one && !ARRAY_EXTEND(&roster->members, roster->members.count + 1)))
        return NULL;
    if (!*index_plus_one)
        *index_plus_one = roster->members.count;
    struct member *member = &roster->members.items[*index_plus_one - 1];
    member->pid = pid;
    member->is_foreign = is_foreign;
    member->is_gone = is_foreign || pid <= 0;
    return member;
}

void roster_note_start(struct roster *roster, struct member *member, uint64_t ticks,
                       const char *program)
{
    struct start start = {ticks, names_intern(&roster->programs, program, strlen(program))};
    if (start.program == NAME_NONE || ticks < member->start.ticks)
        return;
    member->start_before = member->start;
    member->start = start;
}

void roster_note_failed_start(struct member *member)
{
    member->start = member->start_before;
}

/* False if the process has ended, though it may not have been waited for. */
static bool read_name(int32_t pid, char *name, size_t name_bytes)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    struct buffer status = {0};
    struct error error;
    bool runs = file_read_whole(path, 4096, &status, &error);
    const char *open = runs ? strchr((char *)status.bytes, '(') : NULL;
    const char *close = open ? strrchr(open, ')') : NULL;
    runs = close && close[1] && close[2] != 'Z' && close[2] != 'X';
    if (runs)
        snprintf(name, name_bytes, "%.*s", (int)(close - open - 1), open + 1);
    buffer_free(&status);
    return runs;
}

size_t roster_count_living(struct roster *roster, bool tell_zombies)
{
    size_t living = 0;
    for (size_t i = 0; i < roster->members.count; i++) {
        struct member *member = &roster->members.items[i];
        if (!member->is_gone)
            member->is_gone = (kill(member->pid, 0) != 0 && errno == ESRCH) ||
                              (tell_zombies && !read_name(member->pid, (char[1]){0}, 1));
        living += !member->is_gone;
    }
    return living;
}

static bool has_io_uring(struct roster *roster, int32_t pid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/fd", pid);
    int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0)
        return false;
    DIR *descriptors = fdopendir(directory);
    if (!descriptors) {
        close(directory);
        return false;
    }

    bool found = false;
    const struct dirent *entry;
    for (int i = 0; !found && i < INSPECTED_DESCRIPTORS && (entry = readdir(descriptors)); i++) {
        char link[32] = "";
        struct stat status;
        found = readlinkat(directory, entry->d_name, link, sizeof link - 1) > 0 &&
                strcmp(link, "anon_inode:[io_uring]") == 0 &&
                fstatat(directory, entry->d_name, &status, 0) == 0 &&
                !map_find(&roster->watched_rings, status.st_ino);
    }
    closedir(descriptors);
    return found;
}

bool roster_finds_io_uring(struct roster *roster)
{
    size_t count = roster->members.count;
    for (size_t tried = 0, inspected = 0; tried < count && inspected < INSPECTED_PROCESSES;
         tried++) {
        const struct member *member = &roster->members.items[roster->next_to_inspect++ % count];
        inspected += !member->is_gone;
        if (!member->is_gone && has_io_uring(roster, member->pid))
            return true;
    }
    return false;
}

void roster_report(struct roster *roster, struct intake *intake)
{
    struct map unheard = {0};
    for (size_t i = 0; i < roster->members.count; i++) {
        const struct member *member = &roster->members.items[i];
        char name[64];
        if (!member->is_gone && read_name(member->pid, name, sizeof name))
            intake_add_gap(intake, GAP_SURVIVOR, (uint64_t)member->pid, name);
        if (member->start.ticks <= member->attached_ticks)
            continue;
        uint64_t *count = map_insert(&unheard, member->start.program);
        if (count)
            ++*count;
    }
    struct map_entry entry;
    for (size_t position = 0; map_next(&unheard, &position, &entry);) {
        const char *program = names_text(&roster->programs, (uint32_t)entry.key);
        intake_add_gap(intake, program_is_static(program) ? GAP_STATIC : GAP_NOT_ATTACHED,
                       entry.value, program);
    }
    map_free(&unheard);
}

void roster_free(struct roster *roster)
{
    ARRAY_FREE(&roster->members);
    map_free(&roster->index);
    map_free(&roster->watched_rings);
    names_free(&roster->programs);
}
