#include "analysis/profile/stack_table.h"

#include "base/path.h"

#include <stdio.h>
#include <string.h>

enum { MOST_FRAMES = 1 << 20, MOST_NODES = 1 << 22 };

static bool keep(struct stack_table *table, const char *text, const char **kept)
{
    uint32_t id = names_intern(&table->texts, text, strlen(text));
    *kept = id == NAME_NONE ? "" : names_text(&table->texts, id);
    return id != NAME_NONE;
}

const char *frame_bare_name(const struct frame *frame)
{
    const char *dot = strrchr(frame->function, '.');
    return dot ? dot + 1 : frame->function;
}

/* Libraries move their modules between releases, but keep the first and last part of the name. */
static bool keep_label(struct stack_table *table, struct frame *frame)
{
    const char *package = frame->module, *dot = strrchr(frame->module, '.');
    if (strcmp(package, "tf_keras") == 0 || text_starts_with(package, "tf_keras."))
        package += strlen("tf_");
    char label[512];
    snprintf(label, sizeof label, "%.*s.%s.%s", (int)strcspn(package, "."), package,
             dot ? dot + 1 : frame->module, frame_bare_name(frame));
    return keep(table, label, &frame->label);
}

bool stack_table_add_frame(struct stack_table *table, const struct frame_record *record)
{
    size_t place = table->frames.count;
    if (place >= MOST_FRAMES || map_find(&table->frame_places, (uint64_t)record->id))
        return true;
    struct frame *frame = ARRAY_RESERVE(&table->frames, place + 1) ? malloc(sizeof *frame) : NULL;
    if (!frame)
        return false;
    table->frames.items[table->frames.count++] = frame;
    bool knows_owner = record->owner >= OWNER_JOB && record->owner <= OWNER_IMPORTER;
    *frame = (struct frame){
        .owner = knows_owner ? (enum frame_owner)record->owner : OWNER_LIBRARY,
        .line = MAX(record->line, 0),
        .loops = MIN(MAX(record->loops, 0), INT32_MAX),
        .loop_line = MAX(record->loop_line, 0),
    };
    uint64_t *slot = map_insert(&table->frame_places, (uint64_t)record->id);
    if (slot)
        *slot = place;
    return slot && keep(table, record->file, &frame->file) &&
           keep(table, record->function, &frame->function) &&
           keep(table, record->module, &frame->module) &&
           keep(table, record->callee ?: "", &frame->callee) && keep_label(table, frame);
}

bool stack_table_add_stack(struct stack_table *table, const struct stack_record *record)
{
    static const struct frame LOST = {OWNER_WRAPPER, 0, 0, 0, "", "", "", "", ""};
    size_t place = table->nodes.count;
    if (place >= MOST_NODES || record->id == 0 || record->id == -1 ||
        stack_table_find(table, record->id) != NO_STACK)
        return true;
    const uint64_t *frame = map_find(&table->frame_places, (uint64_t)record->frame);
    struct stack_node node = {frame ? table->frames.items[*frame] : &LOST,
                              stack_table_find(table, record->caller), record->id};
    uint64_t *slot = ARRAY_EXTEND(&table->nodes, place + 1)
                         ? map_insert(&table->node_places, (uint64_t)record->id)
                         : NULL;
    if (slot) {
        *slot = place;
        table->nodes.items[place] = node;
    }
    return slot != NULL;
}

uint32_t stack_table_find(struct stack_table *table, int64_t id)
{
    const uint64_t *place = map_find(&table->node_places, (uint64_t)id);
    return place ? (uint32_t)*place : NO_STACK;
}

void stack_table_free(struct stack_table *table)
{
    for (size_t i = 0; i < table->frames.count; i++)
        free(table->frames.items[i]);
    ARRAY_FREE(&table->frames);
    ARRAY_FREE(&table->nodes);
    map_free(&table->frame_places);
    map_free(&table->node_places);
    names_free(&table->texts);
}
