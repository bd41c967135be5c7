/* The splits of a dataset, and the names that they go by. */
#ifndef FEEDSCOPE_DATASET_SPLIT_H
#define FEEDSCOPE_DATASET_SPLIT_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

enum split { SPLIT_TRAIN, SPLIT_VALIDATION, SPLIT_TEST, SPLIT_NONE };

/* "train", "validation" or "test", and NULL for SPLIT_NONE. */
const char *split_name(enum split split);

/* The split that a whole word names, in any case: train, training, val, valid, validation, test. */
enum split split_of_word(const char *word, size_t length);

/* The last split that a word of a file name names: ILSVRC2012_img_val.tar, train-00000-of-01024. */
enum split split_in_name(const char *name, size_t length);

/* Finds the folder directly under `root` that is named for the split. */
bool split_find_folder(const char *root, enum split split, char path[PATH_MAX]);

#endif
