#include "capture/recorder/options.h"

#include "base/units.h"

#include <string.h>

#define FIELD(field) offsetof(struct recorder_options, field)
const struct option TRACING_OPTIONS[] = {
    {"content", OPTION_CHOICE, FIELD(content), "MODE",
     "What to keep of the data that is read or written", .initial = "hash",
     .choices = CONTENT_NAMES},
    {"no-probe", OPTION_FLAG, FIELD(no_probe), NULL,
     "Load nothing into Python; steps and waits are then not measured"},
    {"max-size", OPTION_SIZE, FIELD(max_bytes), "SIZE", "Near this size keep only summaries",
     .initial = "4G"},
    {"buffer-size", OPTION_SIZE, FIELD(buffer_bytes), "SIZE",
     "Shared memory; each thread that does I/O needs 32K", .initial = "64M", .minimum = 64 * KIB,
     .maximum = GIB},
    {0},
};

const struct option CONTENT_BYTES_OPTIONS[] = {
    {"content-bytes", OPTION_TEXT, 0, "SIZE|all",
     "Hash only this much of each buffer (default: 4K with bpf, else all)"},
    {0},
};

const char *recording_take_content_bytes(const char *text, struct recorder_options *options)
{
    if (!text)
        return NULL;
    if (options->content == CONTENT_NONE)
        return "--content-bytes has no meaning with --content none";
    if (strcmp(text, "all") == 0)
        options->content_bytes = CONTENT_ALL_BYTES;
    else if (!units_parse_bytes(text, &options->content_bytes) || options->content_bytes == 0)
        return "--content-bytes takes all, or a size above 0 such as 512 or 4K";
    return NULL;
}
