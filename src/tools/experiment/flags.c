#include "tools/experiment/flags.h"

#include <inttypes.h>
#include <string.h>

#define FIELD(field) offsetof(struct workload_flags, field)
const struct option WORKLOAD_FLAGS[] = {
    {"steps", OPTION_INTEGER, FIELD(steps), "N", "At most this many in an epoch", .minimum = 1,
     .maximum = 1e12},
    {"validation", OPTION_FLAG, FIELD(validation), NULL, "Validate after each epoch"},
    {"shuffle", OPTION_FLAG, FIELD(shuffle), NULL, "Shuffle shards and records; or --no-shuffle",
     .initial = "true"},
    {"image_size", OPTION_INTEGER, FIELD(image_size), "PIXELS", "The model's input",
     .initial = "224", .minimum = 1, .maximum = 8192},
    {"seed", OPTION_INTEGER, FIELD(seed), "N", "For the weights, the order and the crops",
     .maximum = 1e9},
    {"shuffle_buffer_size", OPTION_INTEGER, FIELD(shuffle_buffer), "N", "Records",
     .initial = "10000", .maximum = 1e12},
    {"read_size", OPTION_SIZE, FIELD(read_bytes), "SIZE", "TFRecordDataset's buffer_size",
     .minimum = 1, .maximum = 1e12},
    {"datasets_parallel_interleave_cycle_length", OPTION_INTEGER, FIELD(cycle_length), "N",
     "Shards read at once", .initial = "1", .minimum = 1, .maximum = 1e6},
    {"datasets_sloppy_parallel_interleave", OPTION_FLAG, FIELD(sloppy), NULL,
     "Take records from whichever shard has one"},
    {"datasets_parallel_interleave_prefetch", OPTION_INTEGER, FIELD(files_ahead), "N",
     "Accepted because tune prints it, but tf.data decides", .maximum = 1e6},
    {"datasets_num_private_threads", OPTION_INTEGER, FIELD(threads), "N",
     "Images decoded at once (default: autotuned)", .maximum = 1e6},
    {"datasets_prefetch_buffer_size", OPTION_INTEGER, FIELD(prefetch), "N", "Batches made ahead",
     .maximum = 1e6},
    {"datasets_use_caching", OPTION_FLAG, FIELD(caching), NULL, "Keep the records in memory"},
    {0},
};

const char *experiment_flags_first_given(const struct option *options,
                                         const struct parsed_arguments *parsed)
{
    while (options->name && !options_given(parsed, options->name))
        options++;
    return options->name;
}

/* Gives 0 for a flag that is as it would be if it had not been given. */
static int spell(const struct option *option, const void *field, char *word, size_t size)
{
    switch (option->type) {
    case OPTION_FLAG:
        if (*(const bool *)field == (option->initial != NULL))
            return 0;
        return snprintf(word, size, "--%s%s", option->initial ? "no-" : "", option->name);
    case OPTION_CHOICE:
        return snprintf(word, size, "--%s=%s", option->name, option->choices[*(const int *)field]);
    case OPTION_TEXT:
        return snprintf(word, size, "--%s=%s", option->name, *(const char *const *)field);
    default:
        return snprintf(word, size, "--%s=%" PRIu64, option->name, *(const uint64_t *)field);
    }
}

bool experiment_flags_add(const char *word, struct names *texts, text_list *words,
                          struct error *error)
{
    uint32_t id = names_intern(texts, word, strlen(word));
    if (id == NAME_NONE || !ARRAY_EXTEND(words, words->count + 1))
        return error_no_memory(error);
    words->items[words->count - 1] = names_text(texts, id);
    return true;
}

bool experiment_flags_spell(struct option_group group, const struct parsed_arguments *parsed,
                            struct names *texts, text_list *words, struct error *error)
{
    for (const struct option *option = group.options; option->name; option++) {
        char word[128];
        if (!options_given(parsed, option->name) ||
            spell(option, (const char *)group.values + option->offset, word, sizeof word) == 0)
            continue;
        if (!experiment_flags_add(word, texts, words, error))
            return false;
    }
    return true;
}
