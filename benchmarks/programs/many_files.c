/* Usage: many_files make|read FOLDER COUNT
 * Makes or reads COUNT files, named as ImageNet's are. They are hard links, to save disk space. */
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FILES_PER_CLASS = 1300 };

static bool make(const char *class, const char *path, long index)
{
    static char first[PATH_MAX];
    if (index % FILES_PER_CLASS != 0)
        return link(first, path) == 0;
    snprintf(first, sizeof first, "%s", path);
    int descriptor = mkdir(class, 0777) == 0 ? creat(path, 0666) : -1;
    return descriptor >= 0 && write(descriptor, path, 32) == 32 && close(descriptor) == 0;
}

static bool read_whole(const char *path)
{
    char bytes[4096];
    int descriptor = open(path, O_RDONLY);
    return descriptor >= 0 && read(descriptor, bytes, sizeof bytes) > 0 && close(descriptor) == 0;
}

int main(int count, char **words)
{
    if (count != 4)
        return 2;
    bool makes = strcmp(words[1], "make") == 0;
    long files = strtol(words[3], NULL, 10);
    for (long i = 0; i < files; i++) {
        long index = makes ? i : i * 1000003 % files; /* a prime, so this shuffles them */
        char class[PATH_MAX / 2];
        char path[PATH_MAX];
        snprintf(class, sizeof class, "%s/n%08ld", words[2], index / FILES_PER_CLASS);
        snprintf(path, sizeof path, "%s/n%08ld_%ld.JPEG", class, index / FILES_PER_CLASS, index);
        if (!(makes ? make(class, path, index) : read_whole(path))) {
            perror(path);
            return 1;
        }
    }
    return 0;
}
