#include "analysis/schedule.h"

#include "analysis/home.h"
#include "analysis/stages.h"

#include <ctype.h>

enum { MOST_GENERATIONS = 16 };

struct interval {
    int64_t start_ns, end_ns;
};

/* One trainer's passes, and how far into them time has come. */
struct timetable {
    const struct loop_loader *trainer;
    bool has_own_workers; /* each loader has processes of its own, as in PyTorch */
    bool reads_ahead;     /* across its passes, and opens a file once for each, as bench does */
    size_t begun;
    ARRAY(struct interval) evaluations;
    size_t next_evaluation;
};

static bool names_evaluation(const char *text)
{
    static const char *const WORDS[] = {"val",        "valid", "validation", "eval",
                                        "evaluation", "test",  "holdout",    "heldout"};
    while (*text) {
        size_t length = 0;
        while (isalpha((unsigned char)text[length]))
            length++;
        for (size_t i = 0; length >= 3 && i < COUNT_OF(WORDS); i++)
            if (strlen(WORDS[i]) == length && strncasecmp(text, WORDS[i], length) == 0)
                return true;
        text += length ? length : 1;
    }
    return false;
}

/* Only the part of a path that differs among the dataset's files counts, and a word that they all
 * have says nothing. */
static void find_evaluation_names(struct schedule *schedule)
{
    const struct catalog *catalog = schedule->selection->catalog;
    bool *flags = schedule->is_named_for_evaluation;
    for (uint32_t file = 0; file < catalog->files.count; file++)
        flags[file] = is_dataset_file(schedule->selection, file);
    char common[PATH_MAX];
    size_t length = common_directory(catalog, flags, common);
    bool has_others = false;
    for (uint32_t file = 0; file < catalog->files.count; file++) {
        if (!flags[file])
            continue;
        flags[file] = names_evaluation(catalog_path(catalog, file) + length);
        has_others |= !flags[file];
    }
    if (!has_others)
        memset(flags, 0, catalog->files.count * sizeof *flags);
}

static int compare_intervals(const void *left, const void *right)
{
    int64_t left_ns = ((const struct interval *)left)->start_ns;
    int64_t right_ns = ((const struct interval *)right)->start_ns;
    return (left_ns > right_ns) - (left_ns < right_ns);
}

/* Whether the pass lies after one of the trainer's and before the next. */
static bool is_between_epochs(const struct loop_loader *trainer, const struct loop_pass *pass)
{
    size_t begun = 0;
    for (size_t end = trainer->passes.count; begun < end;) {
        size_t middle = (begun + end) / 2;
        if (trainer->passes.items[middle].start_ns < pass->end_ns)
            begun = middle + 1;
        else
            end = middle;
    }
    return begun > 0 && trainer->passes.items[begun - 1].end_ns <= pass->start_ns;
}

static bool add_timetable(struct schedule *schedule, const struct loop *loop,
                          const struct loop_loader *trainer)
{
    struct timetable *timetable = ARRAY_PUSH(&schedule->timetables);
    if (!timetable)
        return false;
    timetable->trainer = trainer;
    timetable->has_own_workers = strcmp(loop_setting(trainer, "framework"), "pytorch") == 0;
    timetable->reads_ahead = strcmp(loop_setting(trainer, "framework"), "bench") == 0;
    schedule->epoch_count = MAX(schedule->epoch_count, trainer->passes.count);
    for (size_t i = 0; i < loop->loaders.count; i++) {
        const struct loop_loader *loader = &loop->loaders.items[i];
        if (loader == trainer || !loop_same_process(loader, trainer))
            continue;
        bool evaluates = strcmp(loop_setting(loader, "role"), "evaluation") == 0;
        for (size_t pass = 0; pass < loader->passes.count; pass++) {
            if (!evaluates && (loop_number(loader, "shuffle") == 1 ||
                               !is_between_epochs(trainer, &loader->passes.items[pass])))
                continue;
            struct interval *interval = ARRAY_PUSH(&timetable->evaluations);
            if (!interval)
                return false;
            *interval = (struct interval){loader->passes.items[pass].start_ns,
                                          loader->passes.items[pass].end_ns};
        }
    }
    if (timetable->evaluations.count > 1)
        qsort(timetable->evaluations.items, timetable->evaluations.count, sizeof(struct interval),
              compare_intervals);
    return true;
}

/* The nearest ancestor that trains, or else the first timetable, which is the lead's. */
static uint32_t timetable_of(const struct catalog_process *process, struct map *parents,
                             struct map *trainers)
{
    uint64_t key = catalog_key_of(process);
    for (int generation = 0; generation < MOST_GENERATIONS; generation++) {
        const uint64_t *timetable = map_find(trainers, key);
        const uint64_t *parent = map_find(parents, key);
        if (timetable || !parent)
            return timetable ? (uint32_t)*timetable : 0;
        key = *parent;
    }
    return 0;
}

static bool put(struct map *map, uint64_t key, uint64_t value)
{
    if (map_find(map, key))
        return true;
    uint64_t *slot = map_insert(map, key);
    if (slot)
        *slot = value;
    return slot != NULL;
}

static bool assign_threads(struct schedule *schedule, const struct loop *loop)
{
    const struct catalog *catalog = schedule->selection->catalog;
    struct map parents = {0};
    struct map trainers = {0};
    struct map workers = {0};
    bool ok = true;
    for (size_t i = 0; ok && loop->lead && i <= loop->loaders.count; i++) {
        const struct loop_loader *loader = i == 0 ? loop->lead : &loop->loaders.items[i - 1];
        if (loader->is_training && (i == 0 || loader != loop->lead))
            ok = put(&trainers, catalog_process_key(loader->recording, loader->pid),
                     schedule->timetables.count) &&
                 add_timetable(schedule, loop, loader);
    }
    for (size_t i = 0; ok && i < catalog->processes.count; i++) {
        const struct catalog_process *process = &catalog->processes.items[i];
        uint64_t key = catalog_key_of(process);
        ok = put(&parents, key, catalog_process_key(process->recording, process->parent_pid)) &&
             put(&workers, key, workers.count);
    }
    for (uint32_t thread = 0; ok && thread < catalog->threads.count; thread++) {
        const struct catalog_process *process = catalog_process_of(catalog, thread);
        const uint64_t *worker = map_find(&workers, catalog_key_of(process));
        schedule->workers[thread] = worker ? (uint32_t)*worker : 0;
        schedule->thread_timetables[thread] = timetable_of(process, &parents, &trainers);
    }
    schedule->worker_count = workers.count;
    map_free(&parents);
    map_free(&trainers);
    map_free(&workers);
    return ok;
}

/* One pass that repeats its data, or never ends, may hold many epochs. */
static bool passes_are_epochs(const struct loop_loader *lead)
{
    return lead && (lead->passes.count > 1 ||
                    (lead->passes.items[0].is_exhausted && !loop_stage(lead, "repeat", NULL)));
}

bool schedule_make(struct schedule *schedule, const struct selection *selection,
                   const struct loop *loop, const struct points *points, int64_t deadline_ns,
                   struct error *error)
{
    const struct catalog *catalog = selection->catalog;
    *schedule = (struct schedule){
        .selection = selection,
        .points = points,
        .basis = loop->lead ? EPOCHS_MARKED : EPOCHS_NONE,
        .is_named_for_evaluation = calloc(catalog->files.count + 1, sizeof(bool)),
        .workers = calloc(catalog->threads.count + 1, sizeof(uint32_t)),
        .worker_roles = calloc(catalog->processes.count + 1, sizeof(enum worker_role)),
        .thread_timetables = calloc(catalog->threads.count + 1, sizeof(uint32_t)),
        .thread_epochs = calloc(catalog->threads.count + 1, sizeof(int64_t)),
    };
    if (!schedule->is_named_for_evaluation || !schedule->workers || !schedule->worker_roles ||
        !schedule->thread_timetables || !schedule->thread_epochs || !assign_threads(schedule, loop))
        return error_no_memory(error);
    find_evaluation_names(schedule);
    for (size_t i = 0; i < catalog->gaps.count; i++)
        schedule->began_mid_run |= catalog->gaps.items[i].cause == GAP_MID_RUN;
    if (passes_are_epochs(loop->lead) || points->count == 0 || schedule->began_mid_run)
        return true;
    if (!schedule_infer(schedule, deadline_ns, error))
        return false;
    if (schedule->boundaries_ns.count > (loop->lead ? 2 : 1)) {
        schedule->basis = EPOCHS_INFERRED;
        schedule->epoch_count = schedule->boundaries_ns.count - 1;
    }
    return true;
}

static bool is_evaluating(struct timetable *timetable, int64_t ns)
{
    const struct interval *intervals = timetable->evaluations.items;
    size_t *next = &timetable->next_evaluation;
    while (*next < timetable->evaluations.count && intervals[*next].end_ns < ns)
        ++*next;
    return *next < timetable->evaluations.count && intervals[*next].start_ns <= ns;
}

/* A worker process serves one loader, and goes on prefetching for it while another one runs. */
static bool is_for_evaluation(struct schedule *schedule, struct timetable *timetable,
                              const struct operation *operation)
{
    bool evaluates = is_evaluating(timetable, operation->start_ns);
    const struct catalog_process *process =
        catalog_process_of(schedule->selection->catalog, operation->thread);
    if (process->pid == timetable->trainer->pid)
        return evaluates;
    enum worker_role *role = &schedule->worker_roles[schedule->workers[operation->thread]];
    if (*role == ROLE_UNSEEN && timetable->has_own_workers)
        *role = evaluates ? ROLE_EVALUATION : ROLE_TRAINING;
    return *role == ROLE_UNSEEN ? evaluates : *role == ROLE_EVALUATION;
}

/* Prefetching carries reads a little way over a boundary. Further than that, a byte's round is no
 * guide: it may have been left out of an epoch, or read twice in one. */
static bool is_near(const struct schedule *schedule, int64_t epoch, int64_t ns)
{
    const int64_t *bounds = &schedule->boundaries_ns.items[epoch];
    int64_t margin_ns = (bounds[1] - bounds[0]) / 4;
    return bounds[0] - margin_ns <= ns && ns <= bounds[1] + margin_ns;
}

static int64_t place_by_round(struct schedule *schedule, const struct operation *operation,
                              struct point_range visited)
{
    while (schedule->current + 1 < schedule->epoch_count &&
           operation->start_ns >= schedule->boundaries_ns.items[schedule->current + 1])
        schedule->current++;
    int64_t *epoch = &schedule->thread_epochs[operation->thread];
    /* A read without a point goes with the point that it leads up to, or else with the one that it
     * has just passed. An open leads up to its file's first. */
    size_t first = schedule->points->first[operation->file];
    size_t end = schedule->points->first[operation->file + 1];
    size_t guide = operation->op == OP_OPEN ? first : visited.first;
    if (first < end &&
        (operation->op == OP_OPEN ||
         (operation->op == OP_READ && operation->result > 0 && operation->offset >= 0))) {
        unsigned round =
            guide < end ? schedule->rounds[guide] : MAX(schedule->rounds[end - 1], 1) - 1U;
        *epoch = schedule->round_epochs.items[round];
    }
    for (size_t point = visited.first; point < visited.end; point++)
        schedule_count_round(schedule, point);
    if (!is_near(schedule, *epoch, operation->start_ns))
        *epoch = (int64_t)schedule->current;
    return *epoch;
}

/* A small dataset's next epoch is read whole before this one's last step. That of an epoch
 * which never began is in none. */
static int64_t place_by_opening(struct schedule *schedule, const struct operation *operation)
{
    int64_t *epoch = &schedule->thread_epochs[operation->thread];
    if (operation->op == OP_OPEN) {
        uint64_t key = (uint64_t)schedule->workers[operation->thread] << 32 | operation->file;
        uint64_t *opens = map_insert(&schedule->opens, key);
        *epoch = opens ? (int64_t)(*opens)++ : *epoch;
    }
    return *epoch < (int64_t)schedule->epoch_count ? *epoch : BEFORE_TRAINING;
}

/* Whether one of the trainer's passes is under way. */
static bool advance_in_passes(struct timetable *timetable, int64_t ns)
{
    const struct loop_pass *passes = timetable->trainer->passes.items;
    while (timetable->begun < timetable->trainer->passes.count &&
           passes[timetable->begun].start_ns <= ns)
        timetable->begun++;
    return timetable->begun > 0 && ns <= passes[timetable->begun - 1].end_ns;
}

int64_t schedule_place(struct schedule *schedule, const struct operation *operation,
                       struct point_range visited)
{
    struct timetable *timetable = NULL;
    if (schedule->timetables.count > 0)
        timetable = &schedule->timetables.items[schedule->thread_timetables[operation->thread]];
    if (timetable && is_for_evaluation(schedule, timetable, operation))
        return FOR_EVALUATION;
    bool is_in_pass = timetable && advance_in_passes(timetable, operation->start_ns);
    /* Where the loaders can be told apart, the one that reads a file says more than its name. */
    if (schedule->is_named_for_evaluation[operation->file] &&
        !(is_in_pass && timetable->has_own_workers && timetable->evaluations.count > 0))
        return FOR_EVALUATION;
    if (schedule->basis == EPOCHS_INFERRED)
        return place_by_round(schedule, operation, visited);
    if (timetable && timetable->reads_ahead && timetable->begun > 0 && !schedule->began_mid_run)
        return place_by_opening(schedule, operation);
    return timetable ? (int64_t)timetable->begun - 1 : BEFORE_TRAINING;
}

void schedule_free(struct schedule *schedule)
{
    for (size_t i = 0; i < schedule->timetables.count; i++)
        ARRAY_FREE(&schedule->timetables.items[i].evaluations);
    ARRAY_FREE(&schedule->timetables);
    ARRAY_FREE(&schedule->round_epochs);
    ARRAY_FREE(&schedule->boundaries_ns);
    free(schedule->is_named_for_evaluation);
    free(schedule->workers);
    free(schedule->worker_roles);
    free(schedule->thread_timetables);
    free(schedule->thread_epochs);
    free(schedule->rounds);
    map_free(&schedule->opens);
}
