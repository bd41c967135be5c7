#include "capture/program.h"

#include "base/cursor.h"
#include "base/file.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { HEAD_BYTES = 4096, MOST_INTERPRETERS = 4 };

void program_search(const char *name, char path[PATH_MAX])
{
    for (const char *next = getenv("PATH"); next && *next && !strchr(name, '/');) {
        int length = (int)strcspn(next, ":");
        snprintf(path, PATH_MAX, "%.*s/%s", length, next, name);
        if (access(path, X_OK) == 0)
            return;
        next += length + (next[length] == ':');
    }
    snprintf(path, PATH_MAX, "%s", name);
}

static bool lacks_interpreter(const char *head, size_t size)
{
    Elf64_Ehdr header;
    if (size < sizeof header || memcmp(head, ELFMAG, SELFMAG) != 0 || head[EI_CLASS] != ELFCLASS64)
        return false;
    memcpy(&header, head, sizeof header);
    struct cursor in = cursor_over(head, size);
    cursor_take(&in, header.e_phoff);
    for (unsigned i = 0; i < header.e_phnum; i++) {
        struct cursor segment = cursor_split(&in, header.e_phentsize);
        if (cursor_u32(&segment) == PT_INTERP)
            return false;
    }
    return !in.failed;
}

bool program_is_static(const char *program)
{
    char path[PATH_MAX];
    program_search(program, path);
    for (int depth = 0; depth <= MOST_INTERPRETERS; depth++) {
        char head[HEAD_BYTES] = "";
        int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        if (descriptor < 0)
            return false;
        ssize_t size = file_read_at(descriptor, head, sizeof head - 1, 0);
        close(descriptor);
        if (head[0] != '#' || head[1] != '!')
            return size > 0 && lacks_interpreter(head, (size_t)size);
        const char *interpreter = head + 2 + strspn(head + 2, " \t");
        snprintf(path, sizeof path, "%.*s", (int)strcspn(interpreter, " \t\n"), interpreter);
    }
    return false;
}
