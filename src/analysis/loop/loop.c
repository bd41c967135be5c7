#include "analysis/loop/loop.h"

#include "analysis/loop/pass_purposes.h"
#include "analysis/loop/side_by_side.h"
#include "analysis/loop/trainers.h"

#include <inttypes.h>
#include <stdio.h>

/* A loader as the marks number it. Its setup comes first, and says which one it counts as. */
struct marked_loader {
    struct loader_setup *setup; /* or NULL */
    bool setup_is_used;         /* by a pass, so a change has to go into a copy */
    bool is_sampled;
    int64_t workers;
    size_t loader_plus_one;
    size_t pass_plus_one; /* the one that is under way */
};

struct loop_builder {
    struct loop *loop;
    int64_t rank; /* that is selected, or ANY_VALUE */
    struct names marked_keys, loader_keys;
    ARRAY(struct marked_loader) marked;
    struct {
        int64_t numbers[3];
        struct marked_loader *marked;
    } last; /* most records are of the same loader as the one before */
    struct process_logs logs;
    struct process_log *log; /* of the record that is being added */
};

static bool add_note(struct loop *loop, const char *text)
{
    uint32_t id = names_intern(&loop->texts, text, strlen(text));
    const char *note = id == NAME_NONE ? NULL : names_text(&loop->texts, id);
    for (size_t i = 0; i < loop->notes.count; i++)
        if (loop->notes.items[i] == note)
            return true;
    if (!note || !ARRAY_EXTEND(&loop->notes, loop->notes.count + 1))
        return false;
    loop->notes.items[loop->notes.count - 1] = note;
    return true;
}

static struct marked_loader *find_marked(struct loop_builder *builder, uint32_t recording,
                                         int64_t pid, int64_t loader)
{
    const int64_t numbers[] = {recording, pid, loader};
    if (builder->last.marked && memcmp(numbers, builder->last.numbers, sizeof numbers) == 0)
        return builder->last.marked;
    char key[64];
    int length = snprintf(key, sizeof key, "%x %" PRIx64 " %" PRIx64, recording, (uint64_t)pid,
                          (uint64_t)loader);
    uint32_t id = names_intern(&builder->marked_keys, key, (size_t)length);
    if (id == NAME_NONE || !ARRAY_EXTEND(&builder->marked, (size_t)id + 1))
        return NULL;
    memcpy(builder->last.numbers, numbers, sizeof numbers);
    return builder->last.marked = &builder->marked.items[id];
}

/* Gives the loader a setup of its own, which starts as a copy of its last one. */
static bool renew_setup(struct loop *loop, struct marked_loader *marked)
{
    struct loader_setup *setup =
        ARRAY_RESERVE(&loop->setups, loop->setups.count + 1) ? malloc(sizeof *setup) : NULL;
    if (!setup)
        return false;
    loop->setups.items[loop->setups.count++] = setup;
    loader_setup_start(setup);
    const struct loader_setup *last = marked->setup;
    marked->setup = setup;
    marked->setup_is_used = false;
    return !last || loader_setup_copy(setup, last);
}

static bool add_to_setup(struct loop *loop, struct marked_loader *marked,
                         const struct record *record)
{
    return marked && ((marked->setup && !marked->setup_is_used) || renew_setup(loop, marked)) &&
           loader_setup_add(marked->setup, record, &loop->texts);
}

static struct loop_loader *join_loader(struct loop_builder *builder, struct marked_loader *marked,
                                       uint32_t recording, const struct record_origin *origin,
                                       int64_t number)
{
    struct loop *loop = builder->loop;
    if (!marked->setup && !renew_setup(loop, marked))
        return NULL;
    const struct loader_setup *setup = marked->setup;
    const struct loader_record *properties = &setup->properties;
    /* One function often makes both the training loader and the validation loader. */
    char key[1024];
    snprintf(key, sizeof key,
             "%u %d %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %s %s",
             recording, origin->tid == origin->pid, origin->pid,
             *properties->site && !marked->is_sampled ? 0 : number, properties->role,
             properties->dataset_length, properties->shuffles, setup->workers.count,
             properties->role == LOADER_HAS_OTHER_ROLE ? properties->other_role : "",
             properties->site);
    uint32_t id = names_intern(&builder->loader_keys, key, strlen(key));
    if (id == NAME_NONE || !ARRAY_EXTEND(&loop->loaders, (size_t)id + 1))
        return NULL;
    struct loop_loader *loader = &loop->loaders.items[id];
    loader->recording = recording;
    loader->pid = origin->pid;
    loader->tid = origin->tid;
    loader->rank = MAX(origin->rank, NOT_KNOWN);
    loader->setup = setup;
    loader->is_sampled = marked->is_sampled;
    marked->setup_is_used = true;
    marked->loader_plus_one = (size_t)id + 1;
    return loader;
}

void loop_add_wait(int64_t *sum_ns, int64_t wait_ns)
{
    if (*sum_ns == NOT_KNOWN || wait_ns == NOT_KNOWN ||
        __builtin_add_overflow(*sum_ns, wait_ns, sum_ns))
        *sum_ns = NOT_KNOWN;
}

/* The pass that is under way, or NULL. */
static struct loop_pass *pass_of(const struct loop_builder *builder,
                                 const struct marked_loader *marked)
{
    if (!marked->pass_plus_one)
        return NULL;
    struct loop_loader *loader = &builder->loop->loaders.items[marked->loader_plus_one - 1];
    return &loader->passes.items[marked->pass_plus_one - 1];
}

/* NULL when out of memory. */
static struct loop_pass *begin_pass(struct loop_builder *builder, struct marked_loader *marked,
                                    uint32_t recording, const struct record_origin *origin,
                                    int64_t number)
{
    struct loop_loader *loader = join_loader(builder, marked, recording, origin, number);
    struct loop_pass *pass = loader ? ARRAY_PUSH(&loader->passes) : NULL;
    if (!pass)
        return NULL;
    pass->start_ns = pass->end_ns = pass->first_batch_ns = origin->time_ns;
    pass->marked_loader = number;
    pass->updates_at_first_batch = pass->updates_at_last_batch = builder->log->steps;
    marked->pass_plus_one = loader->passes.count;
    marked->workers = MAX(loader->setup->workers.count, 1);
    return pass;
}

static bool add_pass_mark(struct loop_builder *builder, uint32_t recording,
                          const struct record_origin *origin, const struct mark_record *mark)
{
    struct marked_loader *marked = find_marked(builder, recording, mark->pid, mark->loader);
    /* Input statements have one pass. Its mark comes later, and tells when their loop began. */
    if (!marked || (mark->kind == MARK_PASS_BEGIN && !marked->is_sampled &&
                    !begin_pass(builder, marked, recording, origin, mark->loader)))
        return false;
    struct loop_pass *pass = pass_of(builder, marked);
    if (!pass)
        return true;
    if (marked->is_sampled)
        pass->start_ns = MIN(pass->start_ns, mark->start_ns);
    pass->end_ns = MAX(pass->end_ns, mark->end_ns);
    loop_add_wait(&pass->wait_ns, mark->end_ns - mark->start_ns);
    if (mark->kind == MARK_PASS_END) {
        pass->is_exhausted = mark->value == PASS_RAN_OUT;
        pass->has_ended = true;
        pass->closing_wait_ns = pass->is_exhausted ? mark->end_ns - mark->start_ns : 0;
        marked->pass_plus_one = 0;
    }
    return true;
}

static bool add_batches(struct loop_builder *builder, uint32_t recording,
                        const struct batches_record *batches)
{
    const struct record_origin *origin = &batches->origin;
    if (batches->count <= 0)
        return true;
    struct marked_loader *marked = find_marked(builder, recording, origin->pid, batches->loader);
    if (!marked)
        return false;
    process_log_take_batch(builder->log, origin->time_ns + batches->last_request_ns);
    builder->log->steps = MAX(builder->log->steps, batches->steps);
    int64_t steps = batches->steps >= 0 ? batches->steps : builder->log->steps;
    int64_t end_ns = origin->time_ns + batches->length_ns;
    /* A loop may mark steps and no passes. */
    struct loop_pass *pass =
        pass_of(builder, marked) ?: begin_pass(builder, marked, recording, origin, batches->loader);
    if (!pass)
        return false;
    pass->end_ns = MAX(pass->end_ns, end_ns);
    loop_add_wait(&pass->wait_ns, batches->wait_ns);
    pass->last_batch_ns = end_ns;
    pass->updates_at_last_batch = steps;
    if (pass->steps < marked->workers) {
        pass->opening_wait_ns = MAX(pass->wait_ns, 0);
        pass->opened_ns = end_ns;
    }
    if (pass->steps == 0) {
        pass->first_wait_ns = MAX(pass->wait_ns, 0);
        pass->first_batch_ns = end_ns;
        pass->updates_at_first_batch = steps;
    }
    pass->steps += batches->count;
    return true;
}

static bool add_batch(struct loop_builder *builder, uint32_t recording,
                      const struct batch_record *batch)
{
    const struct batches_record one = {
        batch->origin,  batch->loader, 1, batch->end_ns - batch->origin.time_ns, 0,
        batch->wait_ns, NOT_KNOWN};
    return add_batches(builder, recording, &one);
}

static bool add_order(struct loop_builder *builder, uint32_t recording,
                      const struct order_record *order)
{
    struct marked_loader *marked =
        find_marked(builder, recording, order->origin.pid, order->loader);
    struct loop_pass *pass = marked ? pass_of(builder, marked) : NULL;
    if (pass) {
        pass->order = (uint64_t)order->hash;
        pass->order_count = MAX(order->count, 0);
    }
    return marked != NULL;
}

static bool add_pass_use(struct loop_builder *builder, uint32_t recording,
                         const struct pass_use_record *use)
{
    struct marked_loader *marked = find_marked(builder, recording, use->origin.pid, use->loader);
    struct loop_pass *pass = marked ? pass_of(builder, marked) : NULL;
    if (pass) {
        pass->is_on_side_thread |= use->use == USE_SIDE_THREAD;
        pass->is_without_gradients |= use->use == USE_WITHOUT_GRADIENTS;
    }
    return marked != NULL;
}

/* A later search, in another loop, may find what an earlier one did not. One that fails leaves a
 * part of the wait unseen. */
static bool add_input_search(struct loop_builder *builder, uint32_t recording,
                             const struct input_search_record *search)
{
    struct process_log *log = builder->log;
    struct names *texts = &builder->loop->texts;
    struct marked_loader *marked =
        find_marked(builder, recording, search->origin.pid, search->loader);
    uint32_t reason = names_intern(texts, search->reason, strlen(search->reason));
    if (!marked || reason == NAME_NONE)
        return false;
    if (log->input_loader != search->loader ||
        (log->input_outcome != INPUT_UNKNOWN && search->outcome != INPUT_NONE)) {
        log->input_loader = search->loader;
        log->input_outcome = search->outcome;
        log->input_reason = names_text(texts, reason);
    }
    marked->is_sampled = true;
    return pass_of(builder, marked) ||
           begin_pass(builder, marked, recording, &search->origin, search->loader);
}

static bool add_sampled_wait(struct loop_builder *builder, uint32_t recording,
                             const struct stack_sample_record *sample)
{
    struct marked_loader *marked =
        find_marked(builder, recording, sample->origin.pid, sample->waits_for);
    struct loop_pass *pass = marked && marked->is_sampled ? pass_of(builder, marked) : NULL;
    if (pass) {
        loop_add_wait(&pass->wait_ns, MAX(sample->interval_ns, 0));
        pass->start_ns =
            MIN(pass->start_ns,
                sample->origin.time_ns - MIN(MAX(sample->interval_ns, 0), sample->origin.time_ns));
        pass->end_ns = MAX(pass->end_ns, sample->origin.time_ns);
    }
    return marked != NULL;
}

static bool add_record(struct loop_builder *builder, uint32_t recording,
                       const struct record_origin *origin, const struct record *record)
{
    const struct mark_record *mark = &record->mark;
    int64_t loader = 0;
    switch (record->kind) {
    case RECORD_BATCH:
        return add_batch(builder, recording, &record->batch);
    case RECORD_BATCHES:
        return add_batches(builder, recording, &record->batches);
    case RECORD_STALL:
        return stall_log_add(&builder->loop->stalls, record->stall, &builder->loop->texts);
    case RECORD_ORDER:
        return add_order(builder, recording, &record->order);
    case RECORD_PASS_USE:
        return add_pass_use(builder, recording, &record->pass_use);
    case RECORD_INPUT_SEARCH:
        return add_input_search(builder, recording, &record->input_search);
    case RECORD_STACK_SAMPLE:
        return process_logs_take(&builder->logs, builder->log, recording, record) &&
               (record->stack_sample.waits_for == 0 ||
                add_sampled_wait(builder, recording, &record->stack_sample));
    case RECORD_UPDATE:
    case RECORD_PROGRESS:
    case RECORD_FRAME:
    case RECORD_STACK:
        return process_logs_take(&builder->logs, builder->log, recording, record);
    case RECORD_MARK:
        if (mark->kind == MARK_PASS_BEGIN || mark->kind == MARK_PASS_END)
            return add_pass_mark(builder, recording, origin, mark);
        if (mark->kind != MARK_SETTING)
            return true;
        if (strcmp(mark->name, "probe_note") == 0)
            return add_note(builder->loop, mark->text);
        loader = mark->loader;
        break;
    case RECORD_LOADER:
    case RECORD_WORKERS:
    case RECORD_WORDS:
    case RECORD_STAGE:
        loader = record->loader.loader; /* they all begin alike */
        break;
    default:
        break;
    }
    return loader == 0 ||
           add_to_setup(builder->loop, find_marked(builder, recording, origin->pid, loader),
                        record);
}

bool loop_builder_add(struct loop_builder *builder, uint32_t recording, const struct record *record)
{
    const struct mark_record *mark = &record->mark;
    if (record->kind != RECORD_MARK && !record_is_job_record(record->kind))
        return true;
    struct record_origin origin =
        record->kind == RECORD_MARK
            ? (struct record_origin){mark->start_ns, mark->pid, mark->tid, mark->rank}
            : record->origin;
    return (builder->rank != ANY_VALUE && origin.rank != builder->rank) ||
           ((builder->log = process_logs_add(&builder->logs, recording, &origin)) &&
            add_record(builder, recording, &origin, record));
}

static bool visit(void *builder, uint32_t recording, const struct record *record,
                  struct error *error)
{
    return loop_builder_add(builder, recording, record) || error_no_memory(error);
}

static bool put_reason_first(struct loop *loop)
{
    if (!loop->unknown_reason)
        return true;
    if (!ARRAY_EXTEND(&loop->notes, loop->notes.count + 1))
        return false;
    for (size_t i = loop->notes.count - 1; i > 0; i--)
        loop->notes.items[i] = loop->notes.items[i - 1];
    loop->notes.items[0] = loop->unknown_reason;
    return true;
}

bool loop_evaluates(const struct loop_loader *loader)
{
    return loader && loader->is_apart;
}

bool loop_same_process(const struct loop_loader *left, const struct loop_loader *right)
{
    return left->recording == right->recording && left->pid == right->pid;
}

static bool conclude(struct loop *loop, const struct catalog *catalog, struct process_logs *logs)
{
    bool ok = side_by_side_split(loop) && pass_purposes_split(loop, logs);
    for (size_t i = 0; ok && i < loop->setups.count; i++)
        ok = loader_setup_show(loop->setups.items[i], &loop->texts);
    struct marked_loader unknown = {0};
    ok = ok && trainers_find(loop, catalog, logs) && put_reason_first(loop) &&
         (loop->lead || renew_setup(loop, &unknown));
    loop->lead_setup = loop->lead ? loop->lead->setup : unknown.setup;
    return ok;
}

static void free_own(struct loop_builder *builder)
{
    process_logs_free(&builder->logs);
    ARRAY_FREE(&builder->marked);
    names_free(&builder->marked_keys);
    names_free(&builder->loader_keys);
}

bool loop_compute(struct loop *loop, const struct selection *selection, struct error *error)
{
    *loop = (struct loop){0};
    struct loop_builder builder = {.loop = loop, .rank = selection->rank};
    bool ok = source_visit_timed_records(selection->source, visit, &builder, error) &&
              (conclude(loop, selection->catalog, &builder.logs) || error_no_memory(error));
    free_own(&builder);
    return ok;
}

struct loop_builder *loop_builder_new(void)
{
    struct loop_builder *builder = calloc(1, sizeof *builder);
    if (!builder || !(builder->loop = calloc(1, sizeof *builder->loop))) {
        free(builder);
        return NULL;
    }
    builder->rank = ANY_VALUE;
    return builder;
}

bool loop_builder_snapshot(struct loop_builder *builder, const struct catalog *catalog,
                           struct loop *loop)
{
    *loop = (struct loop){0};
    for (size_t i = 0; i < builder->loop->loaders.count; i++) {
        const struct loop_loader *loader = &builder->loop->loaders.items[i];
        struct loop_loader *copy = ARRAY_PUSH(&loop->loaders);
        if (!copy)
            return false;
        *copy = *loader;
        memset(&copy->passes, 0, sizeof copy->passes);
        if (loader->passes.count == 0 || !ARRAY_EXTEND(&copy->passes, loader->passes.count))
            return false;
        memcpy(copy->passes.items, loader->passes.items,
               loader->passes.count * sizeof *loader->passes.items);
    }
    return conclude(loop, catalog, &builder->logs);
}

const struct process_log *loop_builder_log(struct loop_builder *builder, uint32_t recording,
                                           int64_t pid)
{
    return process_logs_find(&builder->logs, recording, pid);
}

void loop_builder_free(struct loop_builder *builder)
{
    if (!builder)
        return;
    free_own(builder);
    loop_free(builder->loop);
    free(builder->loop);
    free(builder);
}

void loop_free(struct loop *loop)
{
    for (size_t i = 0; i < loop->loaders.count; i++)
        ARRAY_FREE(&loop->loaders.items[i].passes);
    for (size_t i = 0; i < loop->setups.count; i++) {
        loader_setup_free(loop->setups.items[i]);
        free(loop->setups.items[i]);
    }
    ARRAY_FREE(&loop->setups);
    ARRAY_FREE(&loop->loaders);
    ARRAY_FREE(&loop->runs);
    ARRAY_FREE(&loop->notes);
    names_free(&loop->texts);
}
