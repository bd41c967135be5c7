#include "tools/problems/answer.h"

#include "base/lines.h"
#include "base/path.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

bool answer_find_lines(const struct problem *problem, line_numbers *numbers, struct error *error)
{
    char path[PATH_JOINED_MAX];
    path_join(problem->folder, problem->programs[ROLE_BUGGY], path);
    struct lines lines = {0};
    bool ok = !problem->faulty_lines || lines_read(path, &lines, error);
    for (const char *part = problem->faulty_lines; ok && part && *part;) {
        size_t length = strcspn(part, "\n"), before = numbers->count;
        ok = ARRAY_RESERVE(numbers, before + lines.entries.count) || error_no_memory(error);
        for (size_t i = 0; ok && i < lines.entries.count; i++) {
            const struct line *line = &lines.entries.items[i];
            if (memmem(line->text, strlen(line->text), part, length))
                numbers->items[numbers->count++] = line->number;
        }
        ok = ok && (numbers->count > before ||
                    error_set(error, "\"faulty_lines\" has '%.*s', which is on no line of %s",
                              (int)length, part, problem->programs[ROLE_BUGGY]));
        part += length + 1;
    }
    lines_free(&lines);
    return ok;
}

bool answer_names_line(const char *text, const char *program, const line_numbers *numbers)
{
    for (const char *found = text; (found = strstr(found, program));) {
        bool starts_word =
            found == text || !(isalnum((unsigned char)found[-1]) || found[-1] == '_');
        found += strlen(program);
        size_t named = starts_word && *found == ':' ? strtoul(found + 1, NULL, 10) : 0;
        for (size_t i = 0; i < numbers->count; i++)
            if (numbers->items[i] == named)
                return true;
    }
    return false;
}

bool answer_names_fix(const char *text, const struct problem *problem)
{
    for (const char *words = problem->fix_words; words && *words;) {
        size_t length = strcspn(words, "\n");
        for (const char *rest = text; *rest; rest++)
            if (strncasecmp(rest, words, length) == 0)
                return true;
        words += length + 1;
    }
    return false;
}
