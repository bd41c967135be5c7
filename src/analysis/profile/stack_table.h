/* The frames and stacks that one recording defines, by their ids. A zeroed table is empty.
 *
 * No id is trusted. The first definition of an id stands, and a stack ends at a caller that was not
 * defined before it, so none can contain itself. */
#ifndef FEEDSCOPE_ANALYSIS_PROFILE_STACK_TABLE_H
#define FEEDSCOPE_ANALYSIS_PROFILE_STACK_TABLE_H

#include "base/map.h"
#include "base/names.h"
#include "trace/profile_records.h"

/* As struct frame_record. It lasts as long as the table, and equal texts have the same address. */
struct frame {
    enum frame_owner owner;
    int64_t line, loops, loop_line;
    const char *file, *function, *module;
    const char *callee; /* the native function that it was calling, or "" */
    const char *label;  /* PACKAGE.MODULE.FUNCTION, without the packages between the first two */
};

/* The function's name without its class: "forward" for GaussianBlur.forward. Labels have this. */
const char *frame_bare_name(const struct frame *frame);

struct stack_node {
    const struct frame *frame;
    uint32_t caller; /* its place in `nodes`, or NO_STACK */
    int64_t id;
};

#define NO_STACK UINT32_MAX

struct stack_table {
    ARRAY(struct frame *) frames;
    ARRAY(struct stack_node) nodes;
    struct map frame_places, node_places; /* by id */
    struct names texts;
};

/* Both are false only when out of memory. Definitions beyond a few million are left out. */
bool stack_table_add_frame(struct stack_table *table, const struct frame_record *record);
bool stack_table_add_stack(struct stack_table *table, const struct stack_record *record);

/* The place in `nodes` of a stack's innermost frame, or NO_STACK if the id is not defined. */
uint32_t stack_table_find(struct stack_table *table, int64_t id);

void stack_table_free(struct stack_table *table);

#endif
