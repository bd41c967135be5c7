/* The files that the PATH arguments of inspect, verify and duplicates expand to. */
#ifndef FEEDSCOPE_FORMATS_SURVEY_INPUTS_H
#define FEEDSCOPE_FORMATS_SURVEY_INPUTS_H

#include "base/error.h"
#include "base/names.h"
#include "formats/split.h"

struct input {
    const char *path;
    const char *argument; /* the start of `path` */
    size_t argument_id;
    uint64_t bytes; /* 0 for an image in a folder, which is not looked at yet */
    bool is_store;  /* a folder that is one zarr store */
};

struct inputs {
    ARRAY(struct input) files;
    struct names paths;
};

/* Folders are walked. A path that comes twice is listed once. The arguments are borrowed, and the
 * caller frees `inputs` whether or not this succeeds. */
bool inputs_list(const char *const *arguments, size_t count, struct inputs *inputs,
                 struct error *error);
void inputs_free(struct inputs *inputs);

/* The path below the argument: "" for a file that was named itself. */
const char *input_relative(const struct input *input);

/* The first folder of a path that is named for a split. `rest` gets what follows that folder. */
enum split split_in_folders(const char *path, const char **rest);

/* The folder that names an image's class: the one below the split's, or else the one that the image
 * is in. Gives the length of its name, or 0 if there is none. */
size_t class_in_folders(const char *path, const char **name);

/* What the file's own name or its folders say. An image's name says nothing: Imagenette trains on
 * files named ILSVRC2012_val_*. */
enum split input_split(const struct input *input, bool is_image);

#endif
