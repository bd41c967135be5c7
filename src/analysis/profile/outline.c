#include "analysis/profile/outline.h"

#include <string.h>

enum { KEPT_AT_ENDS = 3 };

static bool is_landmark(const struct frame *frame)
{
    static const char *const LANDMARKS[] = {
        "func_graph_from_py_func",
        "_create_op_internal",
        "_py_for_stmt",
        "_py_while_stmt",
        "train_step",
        "build_wrapper",
        "symbolic_call",
        "reset_parameters",
        "_create_iterator",
        "_next_internal",
        "_next_data",
        "convert_to_eager_tensor",
        "map_fn",
        "while_loop",
        "_call_flat",
        "_call_impl",
        "gradient",
        "backward",
        "format_stack",
        "decode_example",
    };
    for (size_t i = 0; i < COUNT_OF(LANDMARKS); i++)
        if (strcmp(frame_bare_name(frame), LANDMARKS[i]) == 0)
            return true;
    return false;
}

/* Shortens the library frames from `first` to the end of the outline. */
static void shorten(struct outline *outline, size_t first)
{
    const struct frame **frames = outline->frames;
    size_t middle = first + KEPT_AT_ENDS, kept = middle;
    if (outline->count <= middle + KEPT_AT_ENDS)
        return;
    for (size_t i = middle; i < outline->count; i++) {
        size_t twin = middle;
        while (twin < kept && frames[twin]->label != frames[i]->label)
            twin++;
        if (i + KEPT_AT_ENDS >= outline->count || (twin == kept && is_landmark(frames[i])))
            frames[kept++] = frames[i];
    }
    outline->count = kept;
}

void outline_make(struct outline *outline, const struct stack_table *table, uint32_t stack)
{
    outline->count = outline->called_count = 0;
    outline->own = outline->looping = NULL;
    outline->loops = 0;
    outline->is_import = false;
    size_t first_in_row = 0;
    for (size_t depth = 0; stack != NO_STACK && depth < OUTLINE_MOST_DEPTH; depth++) {
        const struct frame *frame = table->nodes.items[stack].frame;
        stack = table->nodes.items[stack].caller;
        outline->is_import |= frame->owner == OWNER_IMPORTER && !outline->own;
        if (frame->owner == OWNER_LIBRARY)
            outline->frames[outline->count++] = frame;
        if (frame->owner != OWNER_JOB)
            continue;
        outline->loops += frame->loops;
        if (!outline->looping && (frame->loops > 0 || frame->loop_line > 0))
            outline->looping = frame;
        if (outline->own && outline->count == first_in_row)
            continue;
        shorten(outline, first_in_row);
        if (!outline->own) {
            outline->own = frame;
            outline->called_count = outline->count;
        }
        outline->frames[outline->count++] = frame;
        first_in_row = outline->count;
    }
    shorten(outline, first_in_row);
    if (!outline->own)
        outline->called_count = outline->count;
}
