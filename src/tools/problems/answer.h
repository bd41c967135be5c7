/* Holding a finding against what problem.json says of the mistake: its lines, and its fix. */
#ifndef FEEDSCOPE_TOOLS_PROBLEMS_ANSWER_H
#define FEEDSCOPE_TOOLS_PROBLEMS_ANSWER_H

#include "base/error.h"
#include "tools/problems/problem.h"

typedef ARRAY(size_t) line_numbers;

/* The lines of the buggy program that hold one of the problem's `faulty_lines`. It fails if one of
 * those is on no line. The caller frees `numbers` whether or not this succeeds. */
bool answer_find_lines(const struct problem *problem, line_numbers *numbers, struct error *error);

/* Whether the text has "PROGRAM:N" for one of the lines. */
bool answer_names_line(const char *text, const char *program, const line_numbers *numbers);

/* Whether the text has one of the problem's `fix_words`, in any case. */
bool answer_names_fix(const char *text, const struct problem *problem);

#endif
