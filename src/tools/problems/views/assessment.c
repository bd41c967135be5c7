#include "tools/problems/views/assessment.h"

#include "render/text.h"

const char *const TECHNIQUE_HEADINGS[] = {"Profiler", "XLA", "Docs", "feedscope"};

const char ASSESSMENT_LEGEND[] =
    "1 is solved or partly solved, 0 is not solved, and -1 is not applied. A total is the problems "
    "solved, of those that the technique was applied to; feedscope's is of all problems, and "
    "goes by the root cause. Line and Fix say whether a warning of feedscope's names a faulty line "
    "and a fix that works. The documentation's status and those lines and fixes are "
    "model-labelled, and the rest is measured.";

#define SCORE_OF(technique) outcome->scores[TECHNIQUE_##technique]
#define STATUS_CELL(technique) CELL_IF(SCORE_OF(technique).is_known, ID, SCORE_OF(technique).status)
#define WORDS_CELL(text) TEXT_CELL(*(text) ? (text) : NULL)
#define IS_DIAGNOSED (SCORE_OF(FEEDSCOPE).is_known && SCORE_OF(FEEDSCOPE).status >= 0)
#define ANSWER_CELL(part) \
    CELL_IF(IS_DIAGNOSED &&problem_is_labelled(problem, part), ID, outcome->is_right[part])

// clang-format off
#define SCORE_COLUMNS(X) \
    X("name",               "Problem",           0,  TEXT_CELL(problem->name)) \
    X("cause",              NULL,                0,  TEXT_CELL(PROBLEM_CAUSE_NAMES[problem->cause])) \
    X("symptom",            NULL,                0,  TEXT_CELL(SYMPTOM_NAMES[problem->symptom])) \
    X("held_out",           "Held out",          8,  CELL(BOOL, problem->is_held_out)) \
    X("profiler_status",    "Profiler",          8,  STATUS_CELL(PROFILER)) \
    X("xla_status",         "XLA",               3,  STATUS_CELL(XLA)) \
    X("doc_status",         "Docs",              4,  STATUS_CELL(DOC)) \
    X("feedscope_status",   "feedscope",         9,  STATUS_CELL(FEEDSCOPE)) \
    X("line_status",        "Line",              4,  ANSWER_CELL(ANSWER_LINE)) \
    X("fix_status",         "Fix",               3,  ANSWER_CELL(ANSWER_FIX)) \
    X("fixed_warnings",     "Warnings on fixed", 17, CELL_IF(IS_DIAGNOSED, COUNT, outcome->fixed_warnings)) \
    X("reproduction",       "Symptom",           0,  TEXT_CELL(CONTRAST_VERDICT_NAMES[outcome->reproduction.verdict])) \
    X("results",            NULL,                0,  TEXT_CELL(AGREEMENT_NAMES[outcome->results])) \
    X("reproduction_evidence", NULL,             0,  WORDS_CELL(outcome->reproduction.evidence)) \
    X("profiler_evidence",  NULL,                0,  WORDS_CELL(SCORE_OF(PROFILER).evidence)) \
    X("xla_evidence",       NULL,                0,  WORDS_CELL(SCORE_OF(XLA).evidence)) \
    X("doc_evidence",       NULL,                0,  WORDS_CELL(SCORE_OF(DOC).evidence)) \
    X("doc_url",            NULL,                0,  TEXT_CELL(problem->doc_url)) \
    X("feedscope_evidence", NULL,                0,  WORDS_CELL(SCORE_OF(FEEDSCOPE).evidence)) \
    X("failure",            NULL,                0,  WORDS_CELL(outcome->failure))
// clang-format on

static struct units part_of(size_t part, size_t all, bool with_share)
{
    struct units shown = {"-"};
    if (all > 0 && with_share)
        snprintf(shown.text, sizeof shown.text, "%zu of %zu (%.8s)", part, all,
                 units_share((double)part, (double)all).text);
    else if (all > 0)
        snprintf(shown.text, sizeof shown.text, "%zu of %zu", part, all);
    return shown;
}

struct units assessment_total_cell(const struct assessment_total *total, int column)
{
    static const char *const LAST_HEADINGS[] = {"Fixed, no warning", "Line", "Fix"};
    const int technique = column - 2, last = technique - TECHNIQUE_COUNT;
    struct units shown;
    if (!total || column == 0) {
        snprintf(shown.text, sizeof shown.text, "%s",
                 total        ? total->name
                 : column < 2 ? (column ? "Problems" : "Cause")
                 : last < 0   ? TECHNIQUE_HEADINGS[technique]
                              : LAST_HEADINGS[last]);
        return shown;
    }
    if (column == 1)
        return units_count(total->problems);
    if (technique < TECHNIQUE_FEEDSCOPE)
        return part_of(total->solved[technique], total->applied[technique], false);
    /* A problem that could not be diagnosed counts against feedscope. */
    bool is_applied = total->applied[TECHNIQUE_FEEDSCOPE] > 0;
    if (last > 0)
        return part_of(total->right[last - 1], is_applied ? total->labelled[last - 1] : 0, true);
    return part_of(last < 0 ? total->solved[technique] : total->quiet,
                   is_applied ? total->problems : 0, true);
}

bool assessment_shows_total(const struct assessment_total *totals, size_t index)
{
    return totals[index == TOTAL_NOT_HELD_OUT ? TOTAL_HELD_OUT : index].problems > 0;
}

static void write_scores(struct table *table, const outcome_list *outcomes)
{
    struct column columns[] = {SCORE_COLUMNS(AS_COLUMN)};
    columns[0].width = -(int)text_width(columns[0].heading);
    for (size_t i = 0; i < outcomes->count; i++)
        column_fit(&columns[0], outcomes->items[i].problem->name);
    table_begin_with(table, "problems", columns, COUNT_OF(columns));
    for (size_t i = 0; i < outcomes->count; i++) {
        const struct problem_outcome *outcome = &outcomes->items[i];
        const struct problem *problem = outcome->problem;
        table_write_row(table, (struct cell[]){SCORE_COLUMNS(AS_CELL)});
    }
    table_end(table);
}

static void write_total_line(FILE *out, const struct assessment_total *total)
{
    static const int WIDTHS[TOTAL_COLUMNS] = {-12, 10, 10, 10, 10, 17, 19, 17, 17};
    struct column columns[TOTAL_COLUMNS];
    struct units texts[TOTAL_COLUMNS];
    struct cell cells[TOTAL_COLUMNS];
    for (int i = 0; i < TOTAL_COLUMNS; i++) {
        columns[i] = (struct column){.heading = "", .width = WIDTHS[i]};
        texts[i] = assessment_total_cell(total, i);
        cells[i] = TEXT_CELL(texts[i].text);
    }
    table_write_row(&(struct table){out, FORMAT_TEXT, columns, TOTAL_COLUMNS, .gap = ""}, cells);
}

static void write_total_json(struct json *json, const char *key,
                             const struct assessment_total *total)
{
    json_begin_object(json, key);
    json_uint(json, "problems", total->problems);
    for (enum technique technique = 0; technique < TECHNIQUE_COUNT; technique++) {
        json_begin_row(json, TECHNIQUE_NAMES[technique]);
        json_uint(json, "assessed", total->assessed[technique]);
        json_uint(json, "applied", total->applied[technique]);
        json_uint(json, "solved", total->solved[technique]);
        json_end_object(json);
    }
    cell_write_json(json, "fixed_without_warning",
                    CELL_IF(total->applied[TECHNIQUE_FEEDSCOPE], COUNT, total->quiet));
    for (enum answer_part part = 0; part < ANSWER_PART_COUNT; part++) {
        json_begin_row(json, part == ANSWER_LINE ? "line" : "fix");
        json_uint(json, "labelled", total->labelled[part]);
        cell_write_json(json, "right",
                        CELL_IF(total->applied[TECHNIQUE_FEEDSCOPE], COUNT, total->right[part]));
        json_end_object(json);
    }
    json_end_object(json);
}

static void write_json(struct json *json, const outcome_list *outcomes,
                       const struct assessment_total *totals)
{
    json_begin_object(json, NULL);
    write_scores(&(struct table){json->out, FORMAT_JSON, .within = json}, outcomes);
    json_begin_object(json, "by_cause");
    for (size_t i = 0; i <= PROBLEM_CAUSE_UNKNOWN; i++)
        if (totals[i].problems > 0)
            write_total_json(json, totals[i].name, &totals[i]);
    json_end_object(json);
    write_total_json(json, "not_held_out", &totals[TOTAL_NOT_HELD_OUT]);
    write_total_json(json, "held_out", &totals[TOTAL_HELD_OUT]);
    write_total_json(json, "all", &totals[TOTAL_ALL]);
    json_end_object(json);
}

void assessment_write(FILE *out, enum format format, const outcome_list *outcomes)
{
    struct assessment_total totals[TOTAL_COUNT];
    assessment_add_up(outcomes, totals);
    if (format == FORMAT_JSON) {
        write_json(&(struct json){.out = out}, outcomes, totals);
        return;
    }
    write_scores(&(struct table){out, format}, outcomes);
    if (format != FORMAT_TEXT)
        return;
    fputc('\n', out);
    write_total_line(out, NULL);
    for (size_t i = 0; i < TOTAL_COUNT; i++)
        if (assessment_shows_total(totals, i))
            write_total_line(out, &totals[i]);
    fputc('\n', out);
    text_write_wrapped(out, ASSESSMENT_LEGEND, 0, 88);
}
