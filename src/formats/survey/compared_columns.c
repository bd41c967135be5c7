#include "formats/survey/compared_columns.h"

#include <stdio.h>
#include <string.h>

bool compared_columns_add(struct compared_columns *compared, const struct scan *scan,
                          const column_list *columns, struct error *error)
{
    struct column_set set = {0};
    char names[200] = "";
    size_t used = 0;
    for (size_t i = 0; i < columns->count; i++) {
        const struct row_column *column = &columns->items[i];
        if (!column->was_compared)
            continue;
        if (names_intern(&compared->columns, column->name, strlen(column->name)) == NAME_NONE)
            return error_no_memory(error);
        if (column->records < scan->samples)
            continue;
        set.hash += column->name_hash;
        if (used < sizeof names)
            used += (size_t)snprintf(names + used, sizeof names - used, "%s%s",
                                     set.count > 0 ? ", " : "", column->name);
        set.count++;
    }
    uint32_t id = names_intern(&compared->texts, names, strlen(names));
    if (id == NAME_NONE || !ARRAY_EXTEND(&compared->sets, scan->input_id + 1))
        return error_no_memory(error);
    set.names = set.count > 0 ? names_text(&compared->texts, id) : NULL;
    compared->sets.items[scan->input_id] = set;
    return true;
}

bool compared_columns_find_strays(const struct compared_columns *compared,
                                  const struct inputs *inputs, struct omissions *uncompared,
                                  struct error *error)
{
    const struct column_set *first = NULL;
    for (size_t i = 0; i < compared->sets.count; i++) {
        const struct column_set *set = &compared->sets.items[i];
        first = first || !set->names ? first : set;
        /* A single column is compared by its value, whatever its name. */
        if (!set->names || set->hash == first->hash || (set->count == 1 && first->count == 1))
            continue;
        const char *path = inputs->files.items[i].path;
        error_format(
            error, 0,
            "%s: its columns (%s) are not those of %s (%s); name the shared ones with --columns",
            path, set->names, inputs->files.items[first - compared->sets.items].path, first->names);
        struct remark remark = {.input_id = i,
                                .path = (char *)path,
                                .offset = UNKNOWN_NUMBER,
                                .message = error->message,
                                .omission = OMITS_SAMPLES};
        if (!remarks_add(&uncompared->list, remark, error))
            return false;
    }
    return true;
}

void compared_columns_free(struct compared_columns *compared)
{
    names_free(&compared->columns);
    names_free(&compared->texts);
    ARRAY_FREE(&compared->sets);
}
