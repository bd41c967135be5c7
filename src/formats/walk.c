#include "formats/walk.h"

#include "base/array.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

bool path_has_suffix(const char *path, const char *suffix)
{
    size_t length = strlen(path);
    return length >= strlen(suffix) && strcasecmp(path + length - strlen(suffix), suffix) == 0;
}

bool path_has_image_suffix(const char *path)
{
    static const char *const SUFFIXES[] = {".jpeg", ".jpg",  ".jpe",  ".jfif", ".png", ".bmp",
                                           ".gif",  ".webp", ".tif",  ".tiff", ".ppm", ".pgm",
                                           ".pbm",  ".pnm",  ".heic", ".avif"};
    for (size_t i = 0; i < COUNT_OF(SUFFIXES); i++)
        if (path_has_suffix(path, SUFFIXES[i]))
            return true;
    return false;
}

static bool name_is_junk(const char *name, size_t length)
{
    static const char *const JUNK[] = {
        "__MACOSX",    "Icon\r",      "Thumbs.db",
        "ehthumbs.db", "desktop.ini", "$RECYCLE.BIN",
        "@eaDir",      "lost+found",  "System Volume Information",
    };
    if (name[0] == '.')
        return length > 2 || (length == 2 && name[1] != '.');
    for (size_t i = 0; i < COUNT_OF(JUNK); i++)
        if (strlen(JUNK[i]) == length && strncasecmp(name, JUNK[i], length) == 0)
            return true;
    return false;
}

bool path_is_junk(const char *path)
{
    for (const char *name = path; *name; name += strspn(name, "/")) {
        size_t length = strcspn(name, "/");
        if (name_is_junk(name, length))
            return true;
        name += length;
    }
    return path_has_suffix(path, ":Zone.Identifier");
}

struct walk {
    bool (*is_whole)(const char *folder); /* may be NULL */
    walk_visitor *visit;
    void *context;
    struct error *error;
    size_t root_length;
    char path[PATH_MAX];
};

struct ancestor {
    struct stat status;
    const struct ancestor *parent;
};

static int is_wanted(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && !path_is_junk(entry->d_name);
}

static int compare_names(const struct dirent **left, const struct dirent **right)
{
    return strcmp((*left)->d_name, (*right)->d_name);
}

static bool walk_folder(struct walk *walk, const struct ancestor *folder);

static bool walk_entry(struct walk *walk, const struct ancestor *folder, unsigned char type)
{
    struct ancestor entry = {.parent = folder};
    if (type == DT_REG || stat(walk->path, &entry.status) != 0 || S_ISREG(entry.status.st_mode)) {
        if (type == DT_DIR)
            return error_system(walk->error, errno, "cannot list %s", walk->path);
        return walk->visit(walk->context, walk->path, walk->path + walk->root_length, walk->error);
    }
    for (; folder; folder = folder->parent)
        if (folder->status.st_dev == entry.status.st_dev &&
            folder->status.st_ino == entry.status.st_ino)
            return true;
    if (S_ISDIR(entry.status.st_mode) && walk->is_whole && walk->is_whole(walk->path))
        return walk->visit(walk->context, walk->path, walk->path + walk->root_length, walk->error);
    return !S_ISDIR(entry.status.st_mode) || walk_folder(walk, &entry);
}

static bool walk_folder(struct walk *walk, const struct ancestor *folder)
{
    struct dirent **entries;
    int count = scandir(walk->path, &entries, is_wanted, compare_names);
    if (count < 0)
        return error_system(walk->error, errno, "cannot list %s", walk->path);
    size_t length = strlen(walk->path);
    const char *slash = walk->path[length - 1] == '/' ? "" : "/";
    bool ok = true;
    for (int i = 0; i < count; i++) {
        size_t room = sizeof walk->path - length;
        if (ok &&
            (size_t)snprintf(walk->path + length, room, "%s%s", slash, entries[i]->d_name) >= room)
            ok = error_system(walk->error, ENAMETOOLONG, "cannot list %s", walk->path);
        ok = ok && walk_entry(walk, folder, entries[i]->d_type);
        free(entries[i]);
    }
    free(entries);
    return ok;
}

bool walk_files(const char *root, walk_visitor *visit, void *context, struct error *error)
{
    return walk_files_and_stores(root, NULL, visit, context, error);
}

bool walk_files_and_stores(const char *root, bool (*is_whole)(const char *folder),
                           walk_visitor *visit, void *context, struct error *error)
{
    struct walk walk = {.is_whole = is_whole, .visit = visit, .context = context, .error = error};
    struct ancestor folder = {0};
    if (stat(root, &folder.status) != 0)
        return error_system(error, errno, "cannot list %s", root);
    snprintf(walk.path, sizeof walk.path, "%s", root);
    walk.root_length = strlen(root) + !path_has_suffix(root, "/");
    return walk_folder(&walk, &folder);
}
