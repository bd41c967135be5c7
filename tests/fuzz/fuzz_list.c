/* Lists of lines, such as labels, and a whitelist's paths and globs. */
#include "fuzz.h"

#include "base/lines.h"
#include "trace/filter.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const char *path = fuzz_file("list.txt", bytes, size);
    struct lines lines;
    struct filter filter = {0};
    struct error error;
    struct filter_options options = {.whitelists = {.items = &path, .count = 1}};
    bool is_read = lines_read(path, &lines, &error);
    if (filter_build(&filter, &options, "/job", &error)) {
        for (size_t i = 0; is_read && i < lines.entries.count; i++) {
            const char *text = lines.entries.items[i].text;
            if (!*text || strpbrk(text, "\r\n"))
                abort();
            if (*text == '/')
                filter_marks(&filter, text);
        }
        for (struct unmatched_rules rules = {0}; filter_next_unmatched(&filter, &rules);)
            continue;
    }
    filter_free(&filter);
    lines_free(&lines);
    return 0;
}
