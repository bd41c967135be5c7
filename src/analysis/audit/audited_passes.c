#include "analysis/audit/audited_passes.h"

enum {
    MOST_KEYS = 1 << 21,
    MOST_STATISTICS = 1 << 15,
    MOST_GENERATORS = 1 << 17,
    MOST_FIELDS = 32
};
#define MOST_COUNT (INT64_C(1) << 50)

struct gathering {
    struct audited_passes *passes;
    struct map places;  /* by recording and pass, plus one */
    struct map workers; /* by process: the place of a pass that it served, plus one */
    size_t keys[KEY_KINDS], statistics;
};

static uint64_t key_of(uint32_t recording, int64_t number)
{
    return (uint64_t)recording << 40 ^ (uint64_t)number;
}

static struct audited_pass *find_pass(struct gathering *gathering, uint32_t recording, int64_t pass)
{
    const uint64_t *place = map_find(&gathering->places, key_of(recording, pass));
    return place ? &gathering->passes->list.items[*place - 1] : NULL;
}

static int64_t bounded_level(int64_t level)
{
    return MIN(MAX(level, 0), MOST_KEY_LEVEL);
}

/* The numbers come from the job, or from a file. */
static void bound_counts(int64_t *first, const int64_t *last)
{
    for (; first <= last; first++)
        *first = MIN(MAX(*first, 0), MOST_COUNT);
}

static bool add_pass(struct gathering *gathering, uint32_t recording,
                     struct audit_pass_record record)
{
    __auto_type list = &gathering->passes->list;
    uint64_t *place = ARRAY_RESERVE(list, list->count + 1)
                          ? map_insert(&gathering->places, key_of(recording, record.pass))
                          : NULL;
    if (!place)
        return false;
    if (*place == 0) {
        list->items[list->count] = (struct audited_pass){recording, record.origin.time_ns};
        *place = ++list->count;
    }
    struct audited_pass *pass = &list->items[*place - 1];
    bound_counts(&record.batches, &record.ordered_batches);
    for (size_t kind = 0; kind < KEY_KINDS; kind++)
        record.levels[kind] = MAX(bounded_level(record.levels[kind]), pass->record.levels[kind]);
    pass->record = record;
    return true;
}

static size_t thin_pass(struct audited_pass *pass, enum key_kind kind, int64_t level)
{
    __auto_type keys = &pass->keys[kind];
    size_t kept = 0;
    pass->record.levels[kind] = MAX(pass->record.levels[kind], level);
    for (size_t i = 0; i < keys->count; i++)
        if (key_is_kept(keys->items[i] >> KEY_WORKER_BITS, pass->record.levels[kind]))
            keys->items[kept++] = keys->items[i];
    keys->count = kept;
    uint64_t *smaller = kept < keys->capacity / 2 ? realloc(keys->items, (kept + 1) * 8) : NULL;
    if (smaller) {
        keys->items = smaller;
        keys->capacity = kept + 1;
    }
    return kept;
}

static void thin_all(struct gathering *gathering, enum key_kind kind)
{
    struct audited_passes *passes = gathering->passes;
    gathering->keys[kind] = 0;
    for (size_t i = 0; i < passes->list.count; i++)
        gathering->keys[kind] +=
            thin_pass(&passes->list.items[i], kind, passes->least_levels[kind]);
}

static bool add_keys(struct gathering *gathering, struct audited_pass *pass,
                     const struct audit_keys_record *record)
{
    if ((uint64_t)record->kind >= KEY_KINDS)
        return true;
    enum key_kind kind = (enum key_kind)record->kind;
    int64_t *least = &gathering->passes->least_levels[kind];
    __auto_type keys = &pass->keys[kind];
    pass->record.levels[kind] = MAX(pass->record.levels[kind], bounded_level(record->level));
    if (!ARRAY_RESERVE(keys, keys->count + KEYS_PER_RECORD))
        return false;
    for (int64_t i = 0; i < MIN(record->count, KEYS_PER_RECORD); i++) {
        if (gathering->keys[kind] < 2 * (size_t)MOST_KEYS &&
            key_is_kept((uint64_t)record->keys[i] >> KEY_WORKER_BITS, *least)) {
            keys->items[keys->count++] = (uint64_t)record->keys[i];
            gathering->keys[kind]++;
        }
    }
    if (gathering->keys[kind] <= MOST_KEYS || *least == MOST_KEY_LEVEL)
        return true;
    for (thin_all(gathering, kind);
         gathering->keys[kind] > MOST_KEYS / 4 * 3 && *least < MOST_KEY_LEVEL;
         thin_all(gathering, kind))
        ++*least;
    return true;
}

static const char *keep(struct audited_passes *passes, const char *text)
{
    uint32_t id = names_intern(&passes->texts, text, strlen(text));
    return id == NAME_NONE ? NULL : names_text(&passes->texts, id);
}

/* Past the budget, only the first passes' statistics stay, and those with bad values. */
static bool add_field(struct gathering *gathering, struct audited_pass *pass,
                      struct audit_field_record field)
{
    size_t before = pass->fields.count;
    bool is_bad = field.with_nan > 0 || field.with_infinity > 0;
    if ((uint64_t)field.number >= MOST_FIELDS || (uint64_t)field.type >= VALUE_TYPES ||
        (before == 0 && gathering->statistics >= (size_t)MOST_STATISTICS << is_bad))
        return true;
    field.name = keep(gathering->passes, field.name);
    field.shape = keep(gathering->passes, field.shape);
    if (!field.name || !field.shape || !ARRAY_EXTEND(&pass->fields, (size_t)field.number + 1))
        return false;
    bound_counts(&field.dimensions, &field.with_minus_infinity);
    bound_counts(&field.values, &field.values);
    bound_counts(&field.padding, &field.padding_of);
    gathering->statistics += pass->fields.count - before;
    pass->fields.items[field.number] = field;
    return true;
}

static bool add_classes(struct audited_pass *pass, struct audit_classes_record classes)
{
    if ((uint64_t)classes.field >= pass->fields.count)
        return true;
    bound_counts(&classes.classes, &classes.slice_count);
    classes.slice_count = MIN(classes.slice_count, CLASS_SLICES);
    size_t at = 0;
    while (at < pass->classes.count && pass->classes.items[at].field != classes.field)
        at++;
    if (!ARRAY_EXTEND(&pass->classes, at + 1))
        return false;
    pass->classes.items[at] = classes;
    return true;
}

static bool add_worker(struct gathering *gathering, const struct audited_pass *pass, int64_t pid)
{
    uint64_t *place = map_insert(&gathering->workers, catalog_process_key(pass->recording, pid));
    if (place)
        *place = (uint64_t)(pass - gathering->passes->list.items) + 1;
    return place != NULL;
}

static bool add_generator(struct audited_passes *passes, uint32_t recording,
                          struct generator_record record)
{
    size_t count = passes->generators.count;
    if (count >= MOST_GENERATORS)
        return true;
    if (!(record.name = keep(passes, record.name)) || !ARRAY_EXTEND(&passes->generators, count + 1))
        return false;
    passes->generators.items[count] = (struct seen_generator){recording, record};
    return true;
}

static bool add_record(struct gathering *gathering, uint32_t recording, const struct record *record)
{
    struct audited_passes *passes = gathering->passes;
    if (record->kind == RECORD_AUDIT_PASS)
        return add_pass(gathering, recording, record->audit_pass);
    if (record->kind == RECORD_GENERATOR)
        return add_generator(passes, recording, record->generator);
    if (record->kind == RECORD_PARALLELISM) {
        passes->averaging_ranks = MAX(passes->averaging_ranks, record->parallelism.averaging_ranks);
        passes->allows_uneven |= record->parallelism.allows_uneven == 1;
        return true;
    }
    /* The others all begin alike. */
    struct audited_pass *pass = find_pass(gathering, recording, record->audit_keys.pass);
    if (pass && record->kind == RECORD_AUDIT_KEYS)
        return add_keys(gathering, pass, &record->audit_keys);
    if (pass && record->kind == RECORD_AUDIT_FIELD)
        return add_field(gathering, pass, record->audit_field);
    if (pass && record->kind == RECORD_AUDIT_CLASSES)
        return add_classes(pass, record->audit_classes);
    return !pass || add_worker(gathering, pass, record->audit_worker.worker_pid);
}

static bool visit(void *context, uint32_t recording, const struct record *record,
                  struct error *error)
{
    return record->kind < RECORD_AUDIT_KEYS || record->kind > RECORD_PARALLELISM ||
           add_record(context, recording, record) || error_no_memory(error);
}

/* One of the loop's passes, in the order in which they are searched. */
struct known_pass {
    uint64_t process;
    int64_t number, start_ns;
    const struct loop_loader *loader;
    size_t index;
};

typedef ARRAY(struct known_pass) known_pass_list;

static int compare_known(const void *left, const void *right)
{
    const struct known_pass *a = left;
    const struct known_pass *b = right;
    return (a->process > b->process) - (a->process < b->process)
               ?: (a->number > b->number) - (a->number < b->number)
                      ?: (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns);
}

static bool list_known(known_pass_list *known, const struct loop *loop)
{
    for (size_t i = 0; i < loop->loaders.count; i++) {
        const struct loop_loader *loader = &loop->loaders.items[i];
        if (!ARRAY_RESERVE(known, known->count + loader->passes.count + 1))
            return false;
        for (size_t index = 0; index < loader->passes.count; index++)
            known->items[known->count++] =
                (struct known_pass){catalog_process_key(loader->recording, loader->pid),
                                    loader->passes.items[index].marked_loader,
                                    loader->passes.items[index].start_ns, loader, index};
    }
    if (known->count > 0)
        qsort(known->items, known->count, sizeof *known->items, compare_known);
    return true;
}

/* The loader's latest pass that had begun by then, or NULL. */
static const struct known_pass *find_known(const known_pass_list *known, struct known_pass wanted)
{
    size_t after = 0;
    for (size_t end = known->count; after < end;) {
        size_t middle = (after + end) / 2;
        if (compare_known(&known->items[middle], &wanted) <= 0)
            after = middle + 1;
        else
            end = middle;
    }
    const struct known_pass *found = after ? &known->items[after - 1] : NULL;
    return found && found->process == wanted.process && found->number == wanted.number ? found
                                                                                       : NULL;
}

static void place_generators(struct gathering *gathering, const known_pass_list *known)
{
    __auto_type generators = &gathering->passes->generators;
    size_t kept = 0;
    for (size_t i = 0; i < generators->count; i++) {
        struct seen_generator seen = generators->items[i];
        struct known_pass wanted = {catalog_process_key(seen.recording, seen.record.origin.pid),
                                    seen.record.loader, seen.record.origin.time_ns};
        const uint64_t *place =
            wanted.number ? NULL : map_find(&gathering->workers, wanted.process);
        if (place) {
            const struct audit_pass_record *served =
                &gathering->passes->list.items[*place - 1].record;
            wanted.process = catalog_process_key(seen.recording, served->origin.pid);
            wanted.number = served->loader;
        }
        const struct known_pass *found = find_known(known, wanted);
        if (!found)
            continue;
        seen.loader = found->loader;
        seen.pass = found->index;
        generators->items[kept++] = seen;
    }
    generators->count = kept;
}

static void free_pass(struct audited_pass *pass)
{
    for (size_t kind = 0; kind < KEY_KINDS; kind++)
        ARRAY_FREE(&pass->keys[kind]);
    ARRAY_FREE(&pass->fields);
    ARRAY_FREE(&pass->classes);
}

static int earliest_first(const void *left, const void *right)
{
    const struct audited_pass *a = left;
    const struct audited_pass *b = right;
    return (a->opened_ns > b->opened_ns) - (a->opened_ns < b->opened_ns)
               ?: (a->recording > b->recording) - (a->recording < b->recording);
}

static void place_passes(struct audited_passes *passes, const known_pass_list *known)
{
    size_t kept = 0;
    for (size_t i = 0; i < passes->list.count; i++) {
        struct audited_pass pass = passes->list.items[i];
        const struct known_pass *found = find_known(
            known, (struct known_pass){catalog_process_key(pass.recording, pass.record.origin.pid),
                                       pass.record.loader, pass.opened_ns});
        if (!found) {
            free_pass(&pass);
            continue;
        }
        pass.loader = found->loader;
        pass.index = found->index;
        /* Batches that the audit missed would look like samples that were left out. */
        const struct loop_pass *marked = audited_loop_pass(&pass);
        if (pass.record.indexed_batches < pass.record.batches ||
            (marked->is_exhausted && pass.record.batches < marked->steps)) {
            pass.keys[KEY_INDEX].count = 0;
            pass.record.indices = 0;
        }
        for (size_t kind = 0; kind < KEY_KINDS; kind++)
            thin_pass(&pass, (enum key_kind)kind, passes->least_levels[kind]);
        passes->list.items[kept++] = pass;
    }
    passes->list.count = kept;
    if (kept > 0)
        qsort(passes->list.items, kept, sizeof *passes->list.items, earliest_first);
}

bool audited_passes_gather(struct audited_passes *passes, const struct selection *selection,
                           const struct loop *loop, struct error *error)
{
    *passes = (struct audited_passes){0};
    struct gathering gathering = {passes};
    known_pass_list known = {0};
    bool ok = loop->loaders.count == 0 ||
              (source_visit_timed_records(selection->source, visit, &gathering, error) &&
               (list_known(&known, loop) || error_no_memory(error)));
    place_generators(&gathering, &known);
    place_passes(passes, &known);
    ARRAY_FREE(&known);
    map_free(&gathering.places);
    map_free(&gathering.workers);
    return ok;
}

void audited_passes_free(struct audited_passes *passes)
{
    for (size_t i = 0; i < passes->list.count; i++)
        free_pass(&passes->list.items[i]);
    ARRAY_FREE(&passes->list);
    ARRAY_FREE(&passes->generators);
    names_free(&passes->texts);
}
