#include "capture/watch/thread_view.h"

#include "analysis/profile/frame_classes.h"

#include <inttypes.h>
#include <stdio.h>

/* Where a rank waits for the others. On a GPU that is wherever it next waits for the device. */
static const char COLLECTIVE_MODULES[] =
    "torch.distributed.* torch.nn.parallel.* torch.autograd torch.autograd.graph torch.cuda "
    "torch.cuda.streams horovod.* deepspeed.comm.* jax.experimental.multihost_utils";
static const char COLLECTIVE_CALLS[] = "*Tensor*.item *Tensor*.cpu *Tensor*.tolist *Work.wait "
                                       "mpi4py.* *.block_until_ready";

static const char *const VERBS[ACTIVITY_OTHER + 1] = {
    [ACTIVITY_RUNNING] = "computing",
    [ACTIVITY_FILE] = "in a file call",
    [ACTIVITY_PAGE_FAULT] = "waiting for a page of memory",
    [ACTIVITY_NETWORK] = "waiting for the network",
    [ACTIVITY_PIPE] = "waiting for another process",
    [ACTIVITY_SLEEP] = "asleep",
    [ACTIVITY_LOCK] = "waiting for a lock",
    [ACTIVITY_GIL] = "waiting for the GIL",
    [ACTIVITY_CHILD] = "waiting for a child process",
    [ACTIVITY_OTHER] = "blocked",
};

static void walk(struct thread_view *view, const struct stack_table *table, uint32_t stack)
{
    if (stack == NO_STACK)
        return;
    view->is_in_collective = words_match(table->nodes.items[stack].frame->callee, COLLECTIVE_CALLS);
    bool is_inside = true; /* of the job's innermost frame */
    for (; stack != NO_STACK; stack = table->nodes.items[stack].caller) {
        const struct frame *frame = table->nodes.items[stack].frame;
        /* A model's forward is called through DistributedDataParallel's too. */
        if (is_inside && frame->owner == OWNER_LIBRARY) {
            view->is_in_collective |= words_match(frame->module, COLLECTIVE_MODULES);
            is_inside = false;
        }
        is_inside &= frame->owner != OWNER_JOB;
        view->is_in_loop |= frame->owner == OWNER_JOB && frame->loops > 0;
    }
}

struct thread_view thread_view_of(struct job_threads *job, const struct watched_thread *thread)
{
    struct thread_view view = {thread && thread->sampled_ns > 0};
    if (!view.is_known)
        return view;
    struct stack_meanings *stacks = wait_sums_stacks(&job->sums->waits);
    uint32_t stack = stack_table_find(&stacks->table, thread->stack);
    struct stack_meaning meaning = stack_meaning_of(stacks, stack);
    walk(&view, &stacks->table, stack);
    view.is_in_queue = meaning.is_in_queue &&
                       (thread->activity == ACTIVITY_LOCK || thread->activity == ACTIVITY_PIPE ||
                        thread->activity == ACTIVITY_CHILD);
    const char *verb = view.is_in_queue && thread->activity == ACTIVITY_LOCK
                           ? "waiting for another thread"
                           : VERBS[thread->activity];
    if (!meaning.step) {
        snprintf(view.doing, sizeof view.doing, "%s", verb);
        return view;
    }
    char name[200];
    stack_step_name(meaning.step, name, sizeof name);
    view.is_in_own_code = meaning.line->owner == OWNER_JOB;
    snprintf(view.doing, sizeof view.doing, "%s in %s", verb, name);
    snprintf(view.site, sizeof view.site, "%.480s:%" PRId64, meaning.line->file,
             meaning.line->line);
    return view;
}
