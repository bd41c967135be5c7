/* Sums stack samples by their outlines, leaving out imports and threads that are idle. */
#include "analysis/profile/profile_pass.h"

#include "base/clock.h"
#include "base/units.h"

#include <inttypes.h>
#include <stdio.h>

/* Less work than this before an import is only what lies between two imports. */
#define BETWEEN_IMPORTS_NS (250.0 * NS_PER_MS)
#define LEAST_CONVERTED_BYTES (64 * (int64_t)KIB)
#define IMPORT_PLACE UINT64_MAX

static const char *keep_site(struct profile_pass *pass, const char *file, int64_t line)
{
    char site[PATH_MAX + 32];
    snprintf(site, sizeof site, "%.*s:%" PRId64, PATH_MAX, file, line);
    return pass_keep(pass, line > 0 ? site : file);
}

/* A stack with all that its outline tells, apart from the list of frames. */
static struct profile_stack stack_from(struct profile_pass *pass, const struct outline *outline)
{
    const struct frame *own = outline->own, *looping = outline->looping;
    return (struct profile_stack){
        .site = own ? keep_site(pass, own->file, own->line) : pass_keep(pass, ""),
        .function = pass_keep(pass, own ? own->function : ""),
        .loop = looping ? keep_site(pass, looping->file, looping->loop_line) : pass_keep(pass, ""),
        .loops = outline->loops,
    };
}

/* Stacks that differ only in the lines of libraries, or in frames that an outline leaves out, get
 * the same key. NULL when out of memory. */
static const char *key_of(struct profile_pass *pass, const struct outline *outline,
                          const struct profile_stack *stack)
{
    char part[96];
    pass->key.size = 0;
    for (size_t i = 0; i < outline->count; i++) {
        const struct frame *frame = outline->frames[i];
        bool is_own = frame->owner == OWNER_JOB;
        snprintf(part, sizeof part, "%p %" PRId64 " ", is_own ? frame->file : frame->label,
                 is_own ? frame->line : 0);
        buffer_put(&pass->key, part, strlen(part));
    }
    snprintf(part, sizeof part, "%p %p %" PRId64, outline->own ? outline->own->callee : NULL,
             stack->loop, stack->loops);
    buffer_put(&pass->key, part, strlen(part) + 1);
    return pass->key.failed ? NULL : (const char *)pass->key.bytes;
}

/* The outline's place in `outlines`, where it is added if new. NAME_NONE if there is no room. */
static uint32_t add_outline(struct profile_pass *pass, const struct outline *outline)
{
    struct code_profile *profile = pass->profile;
    struct profile_stack stack = stack_from(pass, outline);
    const char *key = key_of(pass, outline, &stack);
    pass->failed |= !key;
    uint32_t place = key ? pass_place_of(pass, &pass->outline_keys, key) : NAME_NONE;
    if (place == NAME_NONE || place < profile->outlines.count)
        return place;
    const struct frame **frames = (const struct frame **)calloc(outline->count + 1, sizeof *frames);
    if (!frames || !ARRAY_EXTEND(&profile->outlines, (size_t)place + 1)) {
        free((void *)frames);
        pass->failed = true;
        return NAME_NONE;
    }
    memcpy((void *)frames, (const void *)outline->frames, outline->count * sizeof *frames);
    stack.frames = (struct frame_list){frames, outline->count, outline->called_count};
    stack.classes = frame_classes_of(&pass->known_classes, stack.frames);
    stack.called_classes = frame_classes_of(&pass->known_classes, frames_called(stack.frames));
    profile->outlines.items[place] = stack;
    return place;
}

/* What the sample's frames tell. Its list of them is NULL if there was no room for that. False if
 * they are importing a library. */
static bool find_stack(struct profile_pass *pass, const struct stack_sample_record *sample,
                       struct profile_stack *found)
{
    struct code_profile *profile = pass->profile;
    uint32_t node = stack_table_find(&profile->table, sample->stack);
    uint64_t unkept = 0, *place_plus_one = map_insert(&pass->outline_places, node);
    pass->failed |= !place_plus_one;
    place_plus_one = place_plus_one ?: &unkept;
    if (*place_plus_one == 0) {
        struct outline outline;
        outline_make(&outline, &profile->table, node);
        uint32_t place = outline.is_import ? 0 : add_outline(pass, &outline);
        if (place == NAME_NONE) {
            *found = stack_from(pass, &outline);
            return true;
        }
        *place_plus_one = outline.is_import ? IMPORT_PLACE : (uint64_t)place + 1;
    }
    if (*place_plus_one != IMPORT_PLACE)
        *found = profile->outlines.items[*place_plus_one - 1];
    return *place_plus_one != IMPORT_PLACE;
}

static void add_session_sample(struct code_profile *profile,
                               const struct stack_sample_record *sample)
{
    __auto_type session = &profile->session;
    int64_t nodes = bounded(sample->nodes);
    if (nodes == 0)
        return;
    if (session->last_nodes > 0 && nodes > session->last_nodes) {
        session->rises++;
        session->rising_ns += (double)bounded_time(sample->interval_ns);
        session->site = profile->last.site;
    }
    session->first_nodes = session->first_nodes ?: nodes;
    session->last_nodes = nodes;
}

static void count_sample(struct profile_stack *stack, const struct stack_sample_record *sample)
{
    double ns = (double)bounded_time(sample->interval_ns);
    int64_t converted_bytes = bounded(sample->converted_bytes);
    if (stack->samples++ == 0)
        stack->first_ns = sample->origin.time_ns;
    stack->last_ns = sample->origin.time_ns;
    stack->ns += ns;
    if (sample->state & STATE_IN_PYTHON)
        stack->python_ns += ns;
    if (sample->state & STATE_IN_NATIVE_CALL)
        stack->native_ns += ns;
    if (converted_bytes >= LEAST_CONVERTED_BYTES)
        stack->converting_ns += ns;
    stack->converted_bytes = MAX(stack->converted_bytes, converted_bytes);
}

/* A process that is starting or ending has no stack, and most side threads only wait for work. */
static bool is_work(const struct stack_sample_record *sample)
{
    if (sample->activity == ACTIVITY_UNKNOWN)
        return true;
    bool is_idle = sample->activity == ACTIVITY_PIPE || sample->activity == ACTIVITY_SLEEP ||
                   sample->activity == ACTIVITY_LOCK || sample->activity == ACTIVITY_CHILD ||
                   sample->activity == ACTIVITY_OTHER;
    return sample->stack != 0 && !(is_idle && (sample->flags & STACK_SIDE_THREAD));
}

static void add_work(struct profile_pass *pass, const struct stack_sample_record *sample,
                     const struct profile_stack *found)
{
    struct code_profile *profile = pass->profile;
    int64_t ns = bounded_time(sample->interval_ns);
    if (!pass->has_started)
        profile->start_ns = sample->origin.time_ns;
    pass->has_started = true;
    profile->end_ns = sample->origin.time_ns;
    profile->work_ns += (double)ns;
    profile->cpu_ns += (double)MIN(ns, bounded_time(sample->cpu_ns));
    profile->fault_ns += sample->activity == ACTIVITY_PAGE_FAULT ? (double)ns : 0;
    profile->last = *found;
    profile->raised_memory_error = sample->flags & STACK_OUT_OF_MEMORY;
    add_session_sample(profile, sample);
}

/* The stack's place in `stacks`, or NAME_NONE if there is no room. */
static uint32_t place_of_stack(struct profile_pass *pass, const struct profile_stack *found)
{
    uint64_t *place_plus_one = NULL;
    if (!*found->callee && found->rows == 0 && !found->tracks_gradients) {
        place_plus_one =
            map_insert(&pass->stack_places, (uintptr_t)found->frames.items | found->is_side);
        if (place_plus_one && *place_plus_one)
            return (uint32_t)(*place_plus_one - 1);
    }
    char key[128];
    snprintf(key, sizeof key, "%p %p %" PRId64 " %d %d", (void *)found->frames.items, found->callee,
             found->rows, found->is_side, found->tracks_gradients);
    uint32_t place = pass_place_of(pass, &pass->stack_keys, key);
    if (place_plus_one)
        *place_plus_one = (uint64_t)place + 1;
    return place;
}

bool pass_add_sample(struct profile_pass *pass, const struct stack_sample_record *sample)
{
    struct code_profile *profile = pass->profile;
    bool is_side = sample->flags & STACK_SIDE_THREAD;
    struct profile_stack found;
    if (!is_work(sample))
        return true;
    if (!find_stack(pass, sample, &found)) {
        pass->has_started &= is_side || profile->work_ns >= BETWEEN_IMPORTS_NS;
        return true;
    }
    found.callee = pass_keep(pass, sample->callee);
    found.rows = bounded(sample->rows);
    found.is_side = is_side;
    found.tracks_gradients = sample->flags & STACK_TRACKS_GRADIENTS;
    if (!is_side && !profile->raised_memory_error)
        add_work(pass, sample, &found);
    uint32_t place = found.frames.items ? place_of_stack(pass, &found) : NAME_NONE;
    if (place == NAME_NONE)
        return true;
    if (!ARRAY_EXTEND(&profile->stacks, (size_t)place + 1))
        return false;
    struct profile_stack *stack = &profile->stacks.items[place];
    if (stack->samples == 0)
        *stack = found;
    count_sample(stack, sample);
    return true;
}

static void add_call_site(const struct profile_pass *pass, struct profile_stack *stack)
{
    struct call_site site = call_sites_of(&pass->call_sites, stack->frames);
    if (site.callee && (stack->classes & FRAMES_OF_MODEL)) {
        stack->callee = site.callee;
        stack->rows = site.most_rows;
        stack->tracks_gradients = site.tracks_gradients;
    }
    if (site.most_converted_bytes > 0 && (stack->called_classes & FRAME_CONVERTING)) {
        stack->converted_bytes = site.most_converted_bytes;
        stack->converting_ns = stack->ns;
    }
    /* PyTorch holds the GIL while it takes Python's values, and not while it copies an array. */
    if (stack->classes & FRAME_MAKING_TENSOR)
        stack->converting_ns = stack->python_ns + stack->native_ns;
}

/* The sums are gathered in the first stack of each loop. */
static bool sum_loops(struct code_profile *profile)
{
    struct map firsts = {0};
    struct profile_stack *stacks = profile->stacks.items;
    for (size_t i = 0; i < profile->stacks.count; i++) {
        uint64_t *first_plus_one = map_insert(&firsts, (uintptr_t)stacks[i].loop);
        if (!first_plus_one) {
            map_free(&firsts);
            return false;
        }
        *first_plus_one = *first_plus_one ?: i + 1;
        double ns = stacks[i].is_side ? 0 : stacks[i].ns;
        stacks[*first_plus_one - 1].loop_ns += ns;
        stacks[*first_plus_one - 1].loop_writing_ns += stacks[i].classes & FRAME_WRITING ? ns : 0;
    }
    for (size_t i = 0; i < profile->stacks.count; i++) {
        const struct profile_stack *first =
            &stacks[*map_find(&firsts, (uintptr_t)stacks[i].loop) - 1];
        stacks[i].loop_ns = first->loop_ns;
        stacks[i].loop_writing_ns = first->loop_writing_ns;
    }
    map_free(&firsts);
    return true;
}

bool pass_finish_stacks(const struct profile_pass *pass)
{
    struct code_profile *profile = pass->profile;
    add_call_site(pass, &profile->last);
    for (size_t i = 0; i < profile->stacks.count; i++) {
        struct profile_stack *stack = &profile->stacks.items[i];
        add_call_site(pass, stack);
        /* The place of an error comes from its traceback, which has no loops. */
        if (stack->site == profile->last.site)
            profile->last.loops = MAX(profile->last.loops, stack->loops);
    }
    return sum_loops(profile);
}
