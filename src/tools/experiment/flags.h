/* The options that `experiment` passes on to its workload, under the same names. */
#ifndef FEEDSCOPE_TOOLS_EXPERIMENT_FLAGS_H
#define FEEDSCOPE_TOOLS_EXPERIMENT_FLAGS_H

#include "command/options.h"
#include "trace/filter.h"

struct workload_flags {
    int64_t steps, image_size, seed, shuffle_buffer, cycle_length, files_ahead, threads, prefetch;
    uint64_t read_bytes;
    bool validation, shuffle, sloppy, caching;
};

/* Fills a struct workload_flags. The defaults are the workload's to apply. */
extern const struct option WORKLOAD_FLAGS[];

/* The name of the first of the options that the user gave, or NULL. */
const char *experiment_flags_first_given(const struct option *options,
                                         const struct parsed_arguments *parsed);

/* Adds a word for each option of the group that was given. `texts` owns them. */
bool experiment_flags_spell(struct option_group group, const struct parsed_arguments *parsed,
                            struct names *texts, text_list *words, struct error *error);

/* Appends a copy of the word, which `texts` owns. */
bool experiment_flags_add(const char *word, struct names *texts, text_list *words,
                          struct error *error);

#endif
