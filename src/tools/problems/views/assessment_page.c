#include "render/html.h"
#include "tools/problems/views/assessment.h"

static void write_total_row(FILE *out, const struct assessment_total *total)
{
    fputs("<tr>", out);
    for (int column = 0; column < TOTAL_COLUMNS; column++)
        html_write_element(out, total && column ? "td" : "th",
                           assessment_total_cell(total, column).text);
    fputs("</tr>\n", out);
}

static void write_totals(FILE *out, const outcome_list *outcomes)
{
    struct assessment_total totals[TOTAL_COUNT];
    assessment_add_up(outcomes, totals);
    fputs("<section><h2>Totals</h2>\n", out);
    html_write_element(out, "p", ASSESSMENT_LEGEND);
    fputs("<div class=\"scroll\"><table>\n<thead>", out);
    write_total_row(out, NULL);
    fputs("</thead>\n", out);
    for (size_t i = 0; i < TOTAL_COUNT; i++)
        if (assessment_shows_total(totals, i))
            write_total_row(out, &totals[i]);
    fputs("</table></div></section>\n", out);
}

static void write_status(FILE *out, const char *tag, const struct score *score)
{
    if (!score->is_known)
        fprintf(out, "<%s class=\"faint\">not assessed</%s>", tag, tag);
    else
        fprintf(out, "<%s class=\"%s\">%d</%s>", tag,
                score->status == SCORE_SOLVED     ? "solved"
                : score->status == SCORE_UNSOLVED ? "unsolved"
                                                  : "faint",
                score->status, tag);
}

static void write_scores(FILE *out, const outcome_list *outcomes, bool of_held_out)
{
    size_t count = 0;
    for (size_t i = 0; i < outcomes->count; i++) {
        const struct problem_outcome *outcome = &outcomes->items[i];
        if (outcome->problem->is_held_out != of_held_out)
            continue;
        if (count++ == 0) {
            fputs(of_held_out ? "<section><h2>Held out <small>the rules were not made for these"
                                "</small></h2>\n"
                              : "<section><h2>Problems</h2>\n",
                  out);
            fputs("<div class=\"scroll\"><table>\n<thead><tr><th>Problem</th>", out);
            for (enum technique technique = 0; technique < TECHNIQUE_COUNT; technique++)
                fprintf(out, "<th>%s_status</th>", TECHNIQUE_NAMES[technique]);
            fputs("<th>line_status</th><th>fix_status</th></tr></thead>\n", out);
        }
        fprintf(out, "<tr><th><a href=\"#problem-%zu\">", i);
        html_write_text(out, outcome->problem->name);
        fputs("</a></th>", out);
        for (enum technique technique = 0; technique < TECHNIQUE_COUNT; technique++)
            write_status(out, "td", &outcome->scores[technique]);
        const struct score *own = &outcome->scores[TECHNIQUE_FEEDSCOPE];
        for (enum answer_part part = 0; part < ANSWER_PART_COUNT; part++)
            write_status(out, "td",
                         &(struct score){own->is_known && own->status != SCORE_NOT_APPLIED &&
                                             problem_is_labelled(outcome->problem, part),
                                         outcome->is_right[part]});
        fputs("</tr>\n", out);
    }
    if (count > 0)
        fputs("</table></div></section>\n", out);
}

static void write_fact(FILE *out, const char *subject, const char *verdict, const char *words)
{
    fprintf(out, "<tr><th>%s</th><th>%s</th>", subject, verdict);
    html_write_element(out, "td", words);
    fputs("</tr>\n", out);
}

static void write_evidence(FILE *out, const struct problem_outcome *outcome, size_t number)
{
    const struct problem *problem = outcome->problem;
    const struct contrast *reproduction = &outcome->reproduction;
    fprintf(out, "<section id=\"problem-%zu\">", number);
    html_write_element(out, "h2", problem->name);
    fputs("<div class=\"scroll\"><table class=\"prose\">\n", out);
    if (*outcome->failure)
        write_fact(out, "Failure", "", outcome->failure);
    if (reproduction->verdict > CONTRAST_FAILED) {
        write_fact(out, "Symptom", CONTRAST_VERDICT_NAMES[reproduction->verdict],
                   reproduction->evidence);
        write_fact(out, "Results", AGREEMENT_NAMES[outcome->results],
                   problem->stated_difference ?: "");
    }
    for (enum technique technique = 0; technique < TECHNIQUE_COUNT; technique++) {
        fprintf(out, "<tr><th>%s</th>", TECHNIQUE_HEADINGS[technique]);
        write_status(out, "th", &outcome->scores[technique]);
        fputs("<td>", out);
        html_write_text(out, outcome->scores[technique].evidence);
        if (technique == TECHNIQUE_DOC && problem->doc_url) {
            fputs(" <a href=\"", out);
            html_write_text(out, problem->doc_url);
            fputs("\">", out);
            html_write_text(out, problem->doc_url);
            fputs("</a>", out);
        }
        fputs("</td></tr>\n", out);
    }
    fputs("</table></div></section>\n", out);
}

void assessment_write_page(FILE *out, const outcome_list *outcomes)
{
    html_begin_page(out, "feedscope assessment");
    write_totals(out, outcomes);
    write_scores(out, outcomes, false);
    write_scores(out, outcomes, true);
    for (size_t i = 0; i < outcomes->count; i++)
        write_evidence(out, &outcomes->items[i], i);
    html_end_page(out);
}
