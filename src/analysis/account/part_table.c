#include "analysis/account/part_table.h"

#include "analysis/account/part_words.h"

#include <inttypes.h>
#include <stdio.h>

enum { TEXT_BYTES = 4200 };

struct piece {
    struct wait_part part;
    double ns;
};

static const char *keep(struct part_table *table, const char *text)
{
    if (!text || !*text)
        return NULL;
    uint32_t id = names_intern(&table->account->texts, text, strlen(text));
    table->failed |= id == NAME_NONE;
    return id == NAME_NONE ? NULL : names_text(&table->account->texts, id);
}

static const char *keep_name(struct part_table *table, const struct frame *frame)
{
    char text[TEXT_BYTES];
    stack_step_name(frame, text, sizeof text);
    return keep(table, text);
}

struct wait_part part_table_describe(struct part_table *table, struct stack_meanings *stacks,
                                     const struct sampled_time *time)
{
    struct stack_meaning meaning = stack_meaning_of(stacks, time->stack);
    struct wait_part part = {.kind = time->native == NATIVE_BUSY ? PART_COMPUTE : time->kind,
                             .place = time->place};
    part.activity = part.kind == PART_BLOCKED ? time->activity : ACTIVITY_UNKNOWN;
    if (meaning.step) {
        char site[TEXT_BYTES];
        snprintf(site, sizeof site, "%s:%" PRId64, meaning.line->file, meaning.line->line);
        part.function = meaning.native_call && part.kind == PART_COMPUTE
                            ? keep(table, meaning.native_call)
                            : keep_name(table, meaning.step);
        part.site = keep(table, site);
    }
    return part;
}

static void add_piece(struct part_table *table, struct wait_part part, double ns)
{
    char key[96];
    int length =
        snprintf(key, sizeof key, "%d %d %d %d %p %p", part.kind, part.is_evaluation, part.activity,
                 part.place, (const void *)part.function, (const void *)part.site);
    uint32_t id = names_intern(&table->keys, key, (size_t)length);
    if (id == NAME_NONE || !ARRAY_EXTEND(&table->pieces, (size_t)id + 1)) {
        table->failed = true;
        return;
    }
    struct piece *piece = &table->pieces.items[id];
    part.samples += piece->part.samples;
    part.in_images_ns += piece->part.in_images_ns;
    part.decoding_ns += piece->part.decoding_ns;
    part.per_row_ns += piece->part.per_row_ns;
    *piece = (struct piece){part, piece->ns + ns};
}

static void add_line(struct part_table *table, const char *site, double ns)
{
    __auto_type lines = &table->account->lines;
    uint32_t id = names_intern(&table->line_keys, site, strlen(site));
    if (id != NAME_NONE && ARRAY_EXTEND(lines, (size_t)id + 1))
        lines->items[id] = (struct wait_line){site, lines->items[id].ns + ns};
    else
        table->failed = true;
}

static void add_to_tree(struct part_table *table, const char *name, enum part_kind kind, double ns,
                        uint32_t *place)
{
    struct call_node node = {*place, name, "", kind, false, ns};
    table->failed |= !call_tree_add(&table->account->tree, node, place);
}

static uint32_t enter_tree(struct part_table *table, bool is_evaluation, double ns)
{
    uint32_t place = NO_CALLER;
    if (is_evaluation)
        add_to_tree(table, "evaluation", PART_COMPUTE, ns, &place);
    return place;
}

void part_table_add_sampled(struct part_table *table, struct stack_meanings *stacks,
                            struct sampled_time time, bool is_evaluation)
{
    struct stack_meaning meaning = stack_meaning_of(stacks, time.stack);
    struct wait_part part = part_table_describe(table, stacks, &time);
    part.is_evaluation = is_evaluation;
    part.samples = time.samples;
    part.in_images_ns = meaning.is_in_images ? time.ns : 0;
    part.decoding_ns = meaning.is_decoding ? time.ns : 0;
    part.per_row_ns = meaning.is_per_row ? time.ns : 0;
    add_piece(table, part, time.ns);
    if (part.site && meaning.line->owner == OWNER_JOB)
        add_line(table, part.site, time.ns);
    uint32_t place = enter_tree(table, is_evaluation, time.ns);
    table->failed |= !call_tree_add_stack(&table->account->tree, &stacks->table, time.stack,
                                          meaning.depth, time.ns, &place);
    if (part.kind != PART_COMPUTE || !part.function)
        add_to_tree(table, part_doing(&part), part.kind, time.ns, &place);
}

void part_table_add(struct part_table *table, struct wait_part part, double ns)
{
    if (ns < 1)
        return;
    part.function = keep(table, part.function);
    part.site = keep(table, part.site);
    add_piece(table, part, ns);
    if (part.site)
        add_line(table, part.site, ns);
    uint32_t place = enter_tree(table, part.is_evaluation, ns);
    add_to_tree(table, part.function ?: part_doing(&part), part.kind, ns, &place);
}

static bool is_by_function(const struct wait_part *part)
{
    return part->kind == PART_COMPUTE || part->kind == PART_BLOCKED;
}

/* Pieces of one part become neighbours, the largest first. */
static int compare_parts_of(const struct wait_part *a, const struct wait_part *b)
{
    int order = (int)a->kind - (int)b->kind;
    order = order ?: a->is_evaluation - b->is_evaluation;
    order = order ?: (int)a->activity - (int)b->activity;
    return order || !is_by_function(a) ? order : strcmp(a->function ?: "", b->function ?: "");
}

static int compare_pieces(const void *left, const void *right)
{
    const struct piece *a = left;
    const struct piece *b = right;
    int order = compare_parts_of(&a->part, &b->part) ?: (a->ns < b->ns) - (a->ns > b->ns);
    return order ?: strcmp(a->part.site ?: "", b->part.site ?: "");
}

static int compare_sizes(const void *left, const void *right)
{
    const struct wait_part *a = left;
    const struct wait_part *b = right;
    return a->ns != b->ns ? (a->ns < b->ns) - (a->ns > b->ns) : compare_parts_of(a, b);
}

static struct wait_part join_pieces(const struct piece *pieces, size_t count, double scale)
{
    struct wait_part part = pieces[0].part;
    double ns = 0, named_ns = 0;
    part.samples = 0;
    part.in_images_ns = part.decoding_ns = part.per_row_ns = 0;
    for (size_t i = 0; i < count; i++) {
        ns += pieces[i].ns;
        named_ns += pieces[i].part.function == part.function ? pieces[i].ns : 0;
        part.samples += pieces[i].part.samples;
        part.in_images_ns += scale * pieces[i].part.in_images_ns;
        part.decoding_ns += scale * pieces[i].part.decoding_ns;
        part.per_row_ns += scale * pieces[i].part.per_row_ns;
    }
    bool is_the_codes = part.kind == PART_STORAGE || part.kind == PART_NETWORK;
    if (!is_by_function(&part) && !(is_the_codes && 2 * named_ns > ns))
        part.function = part.site = NULL;
    part.ns = (int64_t)MIN(scale * ns, 0x1p62);
    return part;
}

static void make_parts(struct part_table *table, double scale, int64_t wait_ns)
{
    struct account *account = table->account;
    struct piece *pieces = table->pieces.items;
    qsort(pieces, table->pieces.count, sizeof *pieces, compare_pieces);
    for (size_t first = 0, end = 0; first < table->pieces.count; first = end) {
        while (end < table->pieces.count &&
               compare_parts_of(&pieces[first].part, &pieces[end].part) == 0)
            end++;
        struct wait_part part = join_pieces(pieces + first, end - first, scale);
        part.ns = MIN(part.ns, wait_ns);
        wait_ns -= part.ns;
        if (part.ns > 0)
            account->parts.items[account->parts.count++] = part;
    }
    qsort(account->parts.items, account->parts.count, sizeof *account->parts.items, compare_sizes);
    if (account->parts.count > 0)
        account->parts.items[0].ns += wait_ns; /* what rounding left */
}

bool part_table_finish(struct part_table *table, int64_t wait_ns)
{
    struct account *account = table->account;
    double all_ns = 0;
    for (size_t i = 0; i < table->pieces.count; i++)
        all_ns += table->pieces.items[i].ns;
    wait_ns = wait_ns == NOT_KNOWN ? (int64_t)MIN(all_ns, 0x1p62) : wait_ns;
    if ((double)wait_ns - all_ns > MAX(1e-6 * all_ns, 0))
        part_table_add(table, (struct wait_part){PART_UNEXPLAINED}, (double)wait_ns - all_ns);
    /* The loop's wait is cut to its length, which waits on several threads at once can exceed. */
    double scale = all_ns > (double)wait_ns ? (double)wait_ns / all_ns : 1;
    table->failed |= !ARRAY_RESERVE(&account->parts, table->pieces.count + 1);
    if (!table->failed && table->pieces.count > 0)
        make_parts(table, scale, wait_ns);
    for (size_t i = 0; i < account->parts.count; i++) {
        const struct wait_part *part = &account->parts.items[i];
        (part->is_evaluation ? account->evaluation_ns : account->training_ns)[part->kind] +=
            (double)part->ns;
    }
    ARRAY_FREE(&table->pieces);
    names_free(&table->keys);
    names_free(&table->line_keys);
    return !table->failed;
}
