#include "analysis/account/part_words.h"

#include <stdio.h>

#define X(constant, name, words) name,
const char *const PART_KIND_NAMES[PART_KINDS] = {EVERY_PART_KIND(X)};
#undef X

const char *part_doing(const struct wait_part *part)
{
#define X(constant, name, words) words,
    static const char *const BY_KIND[] = {EVERY_PART_KIND(X)};
#undef X
    static const char *const BY_ACTIVITY[ACTIVITY_OTHER + 1] = {
        [ACTIVITY_PIPE] = "waiting for another process",  [ACTIVITY_SLEEP] = "asleep",
        [ACTIVITY_LOCK] = "waiting for a lock",           [ACTIVITY_GIL] = "waiting for the GIL",
        [ACTIVITY_CHILD] = "waiting for a child process",
    };
    return BY_ACTIVITY[part->activity] ?: BY_KIND[part->kind];
}

struct part_label part_label(const struct wait_part *part)
{
    struct part_label label;
    if (!part->function)
        snprintf(label.text, sizeof label.text, "%s", part_doing(part));
    else if (part->kind != PART_COMPUTE)
        snprintf(label.text, sizeof label.text, "%s in %.150s", part_doing(part), part->function);
    else
        snprintf(label.text, sizeof label.text, "%.150s%s", part->function,
                 part->decoding_ns > 0.75 * (double)part->ns ? " (decoding images)" : "");
    return label;
}

struct part_label part_spent(const struct wait_part *part)
{
    struct part_label label = part_label(part), spent;
    if (!part->function || part->kind != PART_COMPUTE)
        return label;
    snprintf(spent.text, sizeof spent.text, "in %.196s", label.text);
    return spent;
}

const char *part_site_shown(const struct wait_part *part)
{
    const char *installed = part->site ? strstr(part->site, "-packages/") : NULL;
    return installed ? installed + strlen("-packages/") : part->site ?: "";
}
