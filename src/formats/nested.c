#include "formats/nested.h"

#include "base/array.h"
#include "formats/format.h"
#include "formats/walk.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

size_t nested_stem_length(const char *path)
{
    static const char *const SUFFIXES[] = {".tar",     ".tar.gz",   ".tgz",    ".tar.bz2",
                                           ".tbz2",    ".tbz",      ".tar.xz", ".txz",
                                           ".tar.zst", ".tar.zstd", ".tzst"};
    for (size_t i = 0; i < COUNT_OF(SUFFIXES); i++)
        if (path_has_suffix(path, SUFFIXES[i]))
            return strlen(path) - strlen(SUFFIXES[i]);
    return strlen(path);
}

struct member_reader *nested_reader(const struct nested *nested)
{
    return nested->inner ? nested->inner : nested->outer;
}

static bool enter(struct nested *nested, const char *tar, struct error *error)
{
    snprintf(nested->inner_name, sizeof nested->inner_name, "%s/%s", nested->name, tar);
    nested->prefix_length = nested_stem_length(nested->path) + 1;
    nested->path[nested->prefix_length - 1] = '/';
    nested->inner = members_open_source(nested->inner_name, members_data(nested->outer), error);
    return nested->inner != NULL;
}

enum read_status nested_next(struct nested *nested, struct member *member, struct error *error)
{
    for (;;) {
        enum read_status status = members_next(nested_reader(nested), member, error);
        if (status == READ_END && nested->inner) {
            members_close(nested->inner);
            nested->inner = NULL;
            nested->prefix_length = 0;
            continue;
        }
        if (status != READ_ITEM)
            return status;
        if (path_is_junk(member->name))
            continue;
        size_t room = sizeof nested->path - nested->prefix_length;
        if ((size_t)snprintf(nested->path + nested->prefix_length, room, "%s", member->name) >=
            room)
            return read_failure(error_system(error, ENAMETOOLONG, "%s: cannot list %s",
                                             nested->name, member->name));
        if (!nested->descends || nested->inner || member->is_link ||
            format_of_name(member->name) != FORMAT_TAR) {
            member->name = nested->path;
            return READ_ITEM;
        }
        if (!enter(nested, member->name, error))
            return READ_FAILED;
    }
}

void nested_close(struct nested *nested)
{
    members_close(nested->inner);
    members_close(nested->outer);
}
