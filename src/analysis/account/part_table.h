/* Adding pieces of the wait up into an account's parts, lines and call tree. */
#ifndef FEEDSCOPE_ANALYSIS_ACCOUNT_PART_TABLE_H
#define FEEDSCOPE_ANALYSIS_ACCOUNT_PART_TABLE_H

#include "analysis/account/account.h"

/* Zero it and set the account. */
struct part_table {
    struct account *account;
    ARRAY(struct piece) pieces; /* one for each part, site and place */
    struct names keys, line_keys;
    bool failed; /* memory ran out */
};

/* What a sample says, as a part with no time yet. Its texts are the account's. */
struct wait_part part_table_describe(struct part_table *table, struct stack_meanings *stacks,
                                     const struct sampled_time *time);

/* `time.ns` of the wait was spent as the sample says. */
void part_table_add_sampled(struct part_table *table, struct stack_meanings *stacks,
                            struct sampled_time time, bool is_evaluation);

/* `ns` of it was spent as `part` says, and has no stack. The texts are copied. */
void part_table_add(struct part_table *table, struct wait_part part, double ns);

/* Makes the account's parts, which add up to `wait_ns` unless that is NOT_KNOWN, and frees the
 * table. False if memory ran out at any time. */
bool part_table_finish(struct part_table *table, int64_t wait_ns);

#endif
