/* What a sampled stack says about loading: which step of it the user would name, and whether the
 * thread was handing a batch over or only waiting for another thread. */
#ifndef FEEDSCOPE_ANALYSIS_ACCOUNT_STACK_MEANING_H
#define FEEDSCOPE_ANALYSIS_ACCOUNT_STACK_MEANING_H

#include "analysis/profile/stack_table.h"

struct stack_meaning {
    /* The user's own function, or the transform or library call that they chose. It is NULL only if
     * the stack is empty. */
    const struct frame *step;
    const char
        *native_call; /* what the step was calling, if that says more than its name; or NULL */
    const struct frame *line; /* the user's innermost line, or else the step's */
    uint16_t depth; /* how many frames, from the innermost, are loading and not its callers */
    bool is_known;
    bool is_machinery; /* the step is only the loader's own code */
    bool is_in_queue;  /* in a call that waits for another thread's or process's result */
    bool is_handover;  /* pickling, sharing or pinning a batch, or copying it to the device */
    bool is_starting;  /* starting or stopping workers, or importing */
    bool is_in_images; /* decoding or resizing one */
    bool is_decoding;
    bool is_per_row; /* in a library's own code for indexing rows in memory and stacking them */
};

/* Zeroed, it is empty. */
struct stack_meanings {
    struct stack_table table;
    ARRAY(struct stack_meaning) by_node;
};

/* `stack` is a place in the table's nodes, or NO_STACK. Without memory, the stack means nothing. */
struct stack_meaning stack_meaning_of(struct stack_meanings *meanings, uint32_t stack);

/* A library's plain function gets its package, since `open` or `load` alone says little. */
void stack_step_name(const struct frame *step, char *text, size_t size);

void stack_meanings_free(struct stack_meanings *meanings);

#endif
