#include "trace/filter.h"

#include "base/lines.h"
#include "base/path.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define WILDCARDS "*?["
enum { UNMATCHED_TOLD = 5 };

struct filter_pattern {
    uint32_t rule;
    uint32_t next;  /* with the same literal, plus one */
    bool is_prefix; /* a literal that may end in the middle of a name */
    bool name_only; /* a glob for the last name of the path */
    int glob_flags;
    const char *glob;
};

static const char *keep(struct filter *filter, const char *text)
{
    uint32_t id = names_intern(&filter->texts, text, strlen(text));
    return id == NAME_NONE ? NULL : names_text(&filter->texts, id);
}

static struct filter_pattern *add_pattern(struct filter *filter)
{
    struct filter_pattern *pattern = ARRAY_PUSH(&filter->patterns);
    if (pattern)
        pattern->rule = (uint32_t)filter->rules.count - 1;
    return pattern;
}

static bool add_literal(struct filter *filter, const char *path, bool is_prefix)
{
    size_t length = strlen(path);
    uint32_t id = names_intern(&filter->literals, path, length);
    struct filter_pattern *pattern = add_pattern(filter);
    if (id == NAME_NONE || !pattern || !ARRAY_EXTEND(&filter->literal_patterns, (size_t)id + 1) ||
        !ARRAY_EXTEND(&filter->is_prefix_length, length + 1))
        return false;
    pattern->is_prefix = is_prefix;
    pattern->next = filter->literal_patterns.items[id];
    filter->literal_patterns.items[id] = (uint32_t)filter->patterns.count;
    filter->is_prefix_length.items[length] |= is_prefix;
    return true;
}

static bool add_glob(struct filter *filter, const char *glob, int flags, bool name_only)
{
    struct filter_pattern *pattern = add_pattern(filter);
    uint32_t *index = pattern ? ARRAY_PUSH(&filter->globs) : NULL;
    if (!index)
        return false;
    *index = (uint32_t)filter->patterns.count - 1;
    pattern->glob_flags = flags;
    pattern->name_only = name_only;
    pattern->glob = keep(filter, glob);
    return pattern->glob != NULL;
}

/* A single star stays within one name, as in a shell. With two, any star crosses directories. */
static bool add_glob_under(struct filter *filter, const char *directory, const char *rest)
{
    char glob[3 * PATH_JOINED_MAX];
    char *end = glob;
    for (const char *next = directory; *next && strcmp(directory, "/") != 0; next++) {
        if (strchr(WILDCARDS "\\", *next))
            *end++ = '\\';
        *end++ = *next;
    }
    path_join("/", rest, end);
    char *deep = strstr(end, "**");
    if (!add_glob(filter, glob, FNM_LEADING_DIR | (deep ? 0 : FNM_PATHNAME), false))
        return false;
    if (!deep || deep[-1] != '/' || deep[2] != '/')
        return true;
    memmove(deep, deep + 3, strlen(deep + 3) + 1); /* it also stands for no directory at all */
    return add_glob(filter, glob, FNM_LEADING_DIR | (strstr(end, "**") ? 0 : FNM_PATHNAME), false);
}

/* It stands for every object whose URL begins like it. */
static bool add_url(struct filter *filter, const char *url)
{
    return strpbrk(url, WILDCARDS) ? add_glob(filter, url, FNM_LEADING_DIR, false)
                                   : add_literal(filter, url, true);
}

/* Each path is added as it is spelt and with its links resolved. */
static bool add_from(struct filter *filter, const char *base, const char *text, bool may_be_prefix)
{
    char spelt[PATH_JOINED_MAX];
    char real[PATH_JOINED_MAX];
    if (text[0] != '/' && strstr(text, "://"))
        return add_url(filter, text);
    path_join(base, text, spelt);
    bool exists = access(spelt, F_OK) == 0;
    bool is_prefix = may_be_prefix && !exists && !text_ends_with(text, "/");
    path_resolve(spelt, real);
    path_collapse(spelt);
    if (!add_literal(filter, spelt, is_prefix) ||
        (strcmp(spelt, real) != 0 && !add_literal(filter, real, is_prefix)))
        return false;

    size_t fixed = strcspn(text, WILDCARDS);
    if (exists || !text[fixed])
        return true;
    while (fixed > 0 && text[fixed - 1] != '/')
        fixed--;
    snprintf(real, sizeof real, "%.*s", (int)fixed, text);
    path_join(base, real, spelt);
    path_resolve(spelt, real);
    path_collapse(spelt);
    return add_glob_under(filter, spelt, text + fixed) &&
           (strcmp(spelt, real) == 0 || add_glob_under(filter, real, text + fixed));
}

static bool add_rule(struct filter *filter, struct filter_rule rule, const char *const bases[2],
                     struct error *error)
{
    if (!rule.text[0] || strlen(rule.text) >= PATH_MAX)
        return error_set(error, "%s has a path that is %s", rule.option,
                         rule.text[0] ? "too long" : "empty");
    char expanded[PATH_JOINED_MAX];
    const char *text = rule.text;
    const char *home = getenv("HOME");
    if (home && text_starts_with(text, "~/")) { /* no shell sees a quoted glob or a list */
        snprintf(expanded, sizeof expanded, "%s%s", home, text + 1);
        text = expanded;
    }
    struct filter_rule *added = ARRAY_PUSH(&filter->rules);
    if (!added || !(rule.text = keep(filter, rule.text)))
        return error_no_memory(error);
    *added = rule;
    filter->has_includes |= rule.mark == FILTER_INCLUDED;

    bool listed = strcmp(rule.option, "--whitelist") == 0;
    bool ok = add_from(filter, bases[0], text, listed);
    if (ok && bases[1] && text[0] != '/')
        ok = add_from(filter, bases[1], text, listed);
    if (ok && strpbrk(text, WILDCARDS) && !strchr(text, '/'))
        ok = add_glob(filter, text, 0, true);
    else if (ok && text[0] == '*')
        ok = add_glob(filter, text, FNM_LEADING_DIR, false);
    return ok || error_no_memory(error);
}

/* Spreadsheets and file managers put a path in double quotes. */
static const char *unquote(char *text)
{
    size_t length = strlen(text);
    if (length < 3 || text[0] != '"' || text[length - 1] != '"')
        return text;
    text[length - 1] = '\0';
    return text + 1;
}

static bool add_whitelist(struct filter *filter, const char *path, const char *const bases[2],
                          struct error *error)
{
    struct lines lines = {0};
    size_t rules_before = filter->rules.count;
    bool ok = lines_read(path, &lines, error);
    for (size_t i = 0; ok && i < lines.entries.count; i++) {
        struct line *line = &lines.entries.items[i];
        if (line->text[0] == '#')
            continue;
        struct filter_rule rule = {"--whitelist", unquote(line->text), FILTER_INCLUDED};
        ok = add_rule(filter, rule, bases, error) ||
             error_wrap(error, "%s, line %zu", path, line->number);
    }
    lines_free(&lines);
    return ok && (filter->rules.count > rules_before ||
                  error_set(error, "the whitelist %s names no path", path));
}

bool filter_build(struct filter *filter, const struct filter_options *options,
                  const char *other_base, struct error *error)
{
    char current[PATH_MAX];
    if (!getcwd(current, sizeof current))
        strcpy(current, "/");
    const char *const bases[2] = {
        current, other_base && strcmp(other_base, current) != 0 ? other_base : NULL};
    bool ok = true;
    for (size_t i = 0; ok && i < options->include.count; i++) {
        struct filter_rule rule = {"--include", options->include.items[i], FILTER_INCLUDED};
        ok = add_rule(filter, rule, bases, error);
    }
    for (size_t i = 0; ok && i < options->exclude.count; i++) {
        struct filter_rule rule = {"--exclude", options->exclude.items[i], FILTER_EXCLUDED};
        ok = add_rule(filter, rule, bases, error);
    }
    for (size_t i = 0; ok && i < options->whitelists.count; i++)
        ok = add_whitelist(filter, options->whitelists.items[i], bases, error);
    return ok;
}

static unsigned hit(struct filter *filter, const struct filter_pattern *pattern)
{
    struct filter_rule *rule = &filter->rules.items[pattern->rule];
    rule->matched = true;
    return rule->mark;
}

unsigned filter_marks(struct filter *filter, const char *path)
{
    unsigned marks = 0;
    for (size_t length = 1; length < filter->is_prefix_length.count && path[length - 1]; length++) {
        bool whole_name = length == 1 || path[length] == '/' || path[length] == '\0';
        if (!whole_name && !filter->is_prefix_length.items[length])
            continue;
        uint32_t id = names_find(&filter->literals, path, length);
        for (uint32_t next = id == NAME_NONE ? 0 : filter->literal_patterns.items[id]; next;) {
            const struct filter_pattern *pattern = &filter->patterns.items[next - 1];
            if (whole_name || pattern->is_prefix)
                marks |= hit(filter, pattern);
            next = pattern->next;
        }
    }
    for (size_t i = 0; i < filter->globs.count; i++) {
        const struct filter_pattern *pattern = &filter->patterns.items[filter->globs.items[i]];
        const char *subject = pattern->name_only ? path_name(path) : path;
        if (fnmatch(pattern->glob, subject, pattern->glob_flags) == 0)
            marks |= hit(filter, pattern);
    }
    return marks;
}

bool filter_next_unmatched(const struct filter *filter, struct unmatched_rules *unmatched)
{
    size_t untold = 0;
    while (unmatched->position < filter->rules.count) {
        const struct filter_rule *rule = &filter->rules.items[unmatched->position++];
        if (rule->matched || unmatched->told == UNMATCHED_TOLD) {
            untold += !rule->matched;
            continue;
        }
        unmatched->told++;
        snprintf(unmatched->text, sizeof unmatched->text,
                 "%s '%.800s' matched nothing that the job touched", rule->option, rule->text);
        return true;
    }
    snprintf(unmatched->text, sizeof unmatched->text, "%zu more filters matched nothing", untold);
    return untold > 0;
}

void filter_free(struct filter *filter)
{
    ARRAY_FREE(&filter->rules);
    ARRAY_FREE(&filter->literal_patterns);
    ARRAY_FREE(&filter->patterns);
    ARRAY_FREE(&filter->globs);
    ARRAY_FREE(&filter->is_prefix_length);
    names_free(&filter->literals);
    names_free(&filter->texts);
}
