/* The techniques' scores on the problems, with their evidence and totals. */
#ifndef FEEDSCOPE_TOOLS_PROBLEMS_VIEWS_ASSESSMENT_H
#define FEEDSCOPE_TOOLS_PROBLEMS_VIEWS_ASSESSMENT_H

#include "base/units.h"
#include "render/table.h"
#include "tools/problems/assessment.h"

/* CSV has the problems alone, and text leaves out the evidence. */
void assessment_write(FILE *out, enum format format, const outcome_list *outcomes);
void assessment_write_page(FILE *out, const outcome_list *outcomes);

/* The rest is the wording that the text and the page share. */
extern const char *const TECHNIQUE_HEADINGS[TECHNIQUE_COUNT];
extern const char ASSESSMENT_LEGEND[];

/* A name, a count, a column for each technique, the fixed programs with no warning, and the right
 * lines and fixes. */
enum { TOTAL_COLUMNS = TECHNIQUE_COUNT + 3 + ANSWER_PART_COUNT };

/* With no total it gives the heading. */
struct units assessment_total_cell(const struct assessment_total *total, int column);
bool assessment_shows_total(const struct assessment_total *totals, size_t index);

#endif
