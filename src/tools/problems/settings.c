#include "tools/problems/settings.h"

#include "base/buffer.h"
#include "base/json_stream.h"
#include "base/path.h"
#include "base/units.h"
#include "command/suggest.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* Sums of 32-bit floats in another order differ in their fifth or sixth digit. */
#define DEFAULT_TOLERANCE 1e-4

struct reading {
    struct problem *problem;
    struct names *texts;
};

static bool keep(struct reading *reading, const char *text, size_t length, const char **kept)
{
    uint32_t id = names_intern(reading->texts, text, length);
    *kept = id == NAME_NONE ? NULL : names_text(reading->texts, id);
    return *kept;
}

static bool is_text(const struct json_value *value)
{
    return value->type == JSON_STRING && value->length > 0 && strlen(value->text) == value->length;
}

static bool read_text(struct reading *reading, const struct json_value *value, const char **text)
{
    return is_text(value) && keep(reading, value->text, value->length, text);
}

static bool read_flag(const struct json_value *value, bool *flag)
{
    *flag = *value->text == 't';
    return value->type == JSON_BOOL;
}

static bool read_symptom(struct reading *reading, const struct json_value *value)
{
    enum symptom symptom = 0;
    while (SYMPTOM_NAMES[symptom] && strcasecmp(SYMPTOM_NAMES[symptom], value->text) != 0)
        symptom++;
    reading->problem->symptom = symptom;
    return SYMPTOM_NAMES[symptom];
}

static bool read_memory_limit(struct reading *reading, const struct json_value *value)
{
    uint64_t *bytes = &reading->problem->memory_limit_bytes;
    return (json_as_uint(value, bytes) || units_parse_bytes(value->text, bytes)) && *bytes >= MIB;
}

static bool read_time_limit(struct reading *reading, const struct json_value *value)
{
    double *seconds = &reading->problem->time_limit_seconds;
    return json_as_double(value, seconds) && *seconds > 0 && *seconds <= 1e9;
}

static bool read_quick(struct reading *reading, const struct json_value *value)
{
    return read_flag(value, &reading->problem->is_quick);
}

static bool read_held_out(struct reading *reading, const struct json_value *value)
{
    return read_flag(value, &reading->problem->is_held_out);
}

/* A list of texts, kept one a line. None may start with a character of `refused`. */
static bool read_list(struct reading *reading, const struct json_value *list, const char *refused,
                      const char **kept)
{
    struct buffer lines = {0};
    bool ok = list->type == JSON_ARRAY;
    JSON_FOR_EACH(item, list)
    {
        ok = ok && is_text(item) && !strchr(refused, *item->text) && !strchr(item->text, '\n');
        buffer_put(&lines, item->text, item->length);
        buffer_put_u8(&lines, '\n');
    }
    ok = ok && !lines.failed &&
         (lines.size == 0 || keep(reading, (const char *)lines.bytes, lines.size, kept));
    buffer_free(&lines);
    return ok;
}

static bool read_faulty_lines(struct reading *reading, const struct json_value *value)
{
    return read_list(reading, value, "", &reading->problem->faulty_lines);
}

static bool read_fix_words(struct reading *reading, const struct json_value *value)
{
    return read_list(reading, value, "", &reading->problem->fix_words);
}

/* A requirement that starts with a dash would be an option of pip's. */
static bool read_environments(struct reading *reading, const struct json_value *value)
{
    JSON_FOR_EACH(member, value)
    {
        enum program_role role = strcmp(member->key, "buggy") == 0 ? ROLE_BUGGY : ROLE_FIXED;
        if (strcmp(member->key, ROLE_NAMES[role]) != 0 ||
            !read_list(reading, member, "-", &reading->problem->requirements[role]))
            return false;
    }
    return value->type == JSON_OBJECT;
}

static bool read_results(struct reading *reading, const struct json_value *value)
{
    return strcasecmp(value->text, "same") == 0 ||
           read_text(reading, value, &reading->problem->stated_difference);
}

static bool read_tolerance(struct reading *reading, const struct json_value *value)
{
    double *tolerance = &reading->problem->tolerance;
    return json_as_double(value, tolerance) && *tolerance >= 0 && *tolerance < 1;
}

static bool read_doc_status(struct reading *reading, const struct json_value *value)
{
    int64_t status;
    if (!json_as_int(value, &status) || status < -1 || status > 1)
        return false;
    reading->problem->doc_status = (int)status;
    return true;
}

static bool read_doc_url(struct reading *reading, const struct json_value *value)
{
    return (text_starts_with(value->text, "https://") ||
            text_starts_with(value->text, "http://")) &&
           read_text(reading, value, &reading->problem->doc_url);
}

static bool read_prepare(struct reading *reading, const struct json_value *value)
{
    char path[PATH_JOINED_MAX];
    path_join(reading->problem->folder, value->text, path);
    return *value->text != '/' && !strstr(value->text, "../") && access(path, R_OK) == 0 &&
           read_text(reading, value, &reading->problem->prepare);
}

static const struct setting {
    const char *key;
    bool (*read)(struct reading *reading, const struct json_value *value);
    const char *wanted;
} SETTINGS[] = {
    {"symptom", read_symptom, "slow, growing, leak, out-of-memory or hang"},
    {"memory_limit", read_memory_limit, "a size of 1M or more, such as \"900M\""},
    {"time_limit_seconds", read_time_limit, "a number above 0"},
    {"quick", read_quick, "true or false"},
    {"held_out", read_held_out, "true or false"},
    {"environments", read_environments, "lists of pip requirements under \"buggy\" and \"fixed\""},
    {"results", read_results, "\"same\", or a sentence that says what differs"},
    {"tolerance", read_tolerance, "a number from 0 to below 1"},
    {"faulty_lines", read_faulty_lines,
     "a list of texts, each a part of a line of the buggy program"},
    {"fix_words", read_fix_words, "a list of texts, of which a right fix has one"},
    {"doc_status", read_doc_status, "-1, 0 or 1"},
    {"doc_url", read_doc_url, "an address that starts with https:// or http://"},
    {"prepare", read_prepare, "the name of a script in the problem's folder"},
};

static bool read_member(struct reading *reading, const struct json_value *member,
                        struct error *error)
{
    struct suggestion suggestion = {member->key, strlen(member->key)};
    for (size_t i = 0; i < COUNT_OF(SETTINGS); i++) {
        suggestion_offer(&suggestion, SETTINGS[i].key);
        if (strcmp(SETTINGS[i].key, member->key) != 0)
            continue;
        if (member->type == JSON_NULL || SETTINGS[i].read(reading, member))
            return true;
        return error_set(error, "\"%s\" takes %s, and is %s%s%s", member->key, SETTINGS[i].wanted,
                         json_describe(member), *member->text ? ": " : "", member->text);
    }
    if (suggestion.best)
        return error_set(error, "unknown key \"%s\"; did you mean \"%s\"?", member->key,
                         suggestion.best);
    /* JSON has no comments, and this is how people write them. */
    return (*member->key && strchr("_$/", *member->key)) ||
           error_set(error, "unknown key \"%s\"", member->key);
}

static bool read_object(struct reading *reading, const struct json_value *root, struct error *error)
{
    if (root->type != JSON_OBJECT)
        return error_set(error, "it holds %s, and not an object", json_describe(root));
    JSON_FOR_EACH(member, root)
    {
        if (json_member(root, member->key) != member)
            return error_set(error, "\"%s\" is there twice", member->key);
        if (!read_member(reading, member, error))
            return false;
    }
    return reading->problem->doc_status != 1 || reading->problem->doc_url ||
           error_set(error, "a \"doc_status\" of 1 needs the page as \"doc_url\"");
}

bool problem_settings_read(struct problem *problem, struct names *texts, struct error *error)
{
    char path[PATH_JOINED_MAX];
    path_join(problem->folder, PROBLEM_SETTINGS_FILE, path);
    problem->has_settings = access(path, F_OK) == 0 || errno != ENOENT;
    problem->symptom = problem->has_settings ? SYMPTOM_SLOW : SYMPTOM_UNSTATED;
    problem->tolerance = DEFAULT_TOLERANCE;
    problem->doc_status = -1;
    if (!problem->has_settings)
        return true;
    struct json_document document;
    bool ok = json_document_read(path, &document, error) &&
              (read_object(&(struct reading){problem, texts}, document.root, error) ||
               error_wrap(error, "%s", path));
    json_document_free(&document);
    return ok;
}
