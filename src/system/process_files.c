#include "system/process_files.h"

#include "base/path.h"
#include "system/proc_text.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { INSPECTED_DESCRIPTORS = 256 };

struct proc_path process_descriptor_path(pid_t pid, int number)
{
    if (number == AT_FDCWD)
        return proc_path(pid, "cwd");
    struct proc_path path;
    if (pid == THIS_PROCESS)
        snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", number);
    else
        snprintf(path.text, sizeof path.text, "/proc/%d/fd/%d", pid, number);
    return path;
}

static size_t read_link(const char *link, char *name)
{
    ssize_t length = readlink(link, name, PATH_MAX - 1);
    length = MAX(length, 0);
    name[length] = '\0';
    return (size_t)length;
}

struct proc_path process_rooted_path(pid_t pid, const char *path)
{
    struct proc_path root = proc_path(pid, "root"), rooted;
    snprintf(rooted.text, sizeof rooted.text, "%.24s%.23s",
             access(root.text, X_OK) == 0 ? root.text : "", path);
    return rooted;
}

size_t process_descriptor_name(pid_t pid, int number, char *name)
{
    return read_link(process_descriptor_path(pid, number).text, name);
}

size_t process_program_name(pid_t pid, char *name)
{
    return read_link(proc_path(pid, "exe").text, name);
}

void process_visit_own_descriptors(void (*visit)(void *context, int descriptor), void *context)
{
    DIR *directory = opendir("/proc/self/fd");
    if (!directory)
        return;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        int descriptor = (int)proc_number(entry->d_name, 0);
        if (entry->d_name[0] != '.' && descriptor != dirfd(directory))
            visit(context, descriptor);
    }
    closedir(directory);
}

bool process_has_other_io_uring(pid_t pid, struct map *known_rings)
{
    DIR *descriptors = opendir(proc_path(pid, "fd").text);
    if (!descriptors)
        return false;
    int directory = dirfd(descriptors);
    bool found = false;
    const struct dirent *entry;
    for (int i = 0;
         directory >= 0 && !found && i < INSPECTED_DESCRIPTORS && (entry = readdir(descriptors));
         i++) {
        char link[32] = "";
        struct stat status;
        found = readlinkat(directory, entry->d_name, link, sizeof link - 1) > 0 &&
                strcmp(link, "anon_inode:[io_uring]") == 0 &&
                fstatat(directory, entry->d_name, &status, 0) == 0 &&
                !map_find(known_rings, status.st_ino);
    }
    closedir(descriptors);
    return found;
}

/* A line of /proc/PID/maps: range, permissions, offset, major:minor, inode, path. */
static bool parse_mapping(const char *line, struct process_mapping *mapping)
{
    const char *permissions = strchr(line, ' ');
    const char *offset = permissions ? strchr(permissions + 1, ' ') : NULL;
    char *at = offset ? strchr(offset + 1, ' ') : NULL;
    if (!at)
        return false;
    mapping->is_code = offset[-2] == 'x';
    mapping->device_major = (uint32_t)strtoul(at, &at, 16);
    mapping->device_minor = (uint32_t)strtoul(at + (*at == ':'), &at, 16);
    mapping->inode = strtoull(at, &at, 10);
    mapping->path = at + strspn(at, " ");
    return mapping->path[0] == '/' && !text_ends_with(mapping->path, " (deleted)");
}

struct process_mappings process_read_mappings(pid_t pid)
{
    struct process_mappings mappings = {0};
    char *rest = proc_read(&mappings.text, "%s", proc_path(pid, "maps").text);
    for (const char *line; (line = strsep(&rest, "\n"));) {
        struct process_mapping mapping;
        if (parse_mapping(line, &mapping) && ARRAY_EXTEND(&mappings.list, mappings.list.count + 1))
            mappings.list.items[mappings.list.count - 1] = mapping;
    }
    return mappings;
}

void process_mappings_free(struct process_mappings *mappings)
{
    ARRAY_FREE(&mappings->list);
    buffer_free(&mappings->text);
}
