#include "tools/dataset/pack/labels.h"

#include "base/lines.h"
#include "base/path.h"
#include "base/units.h"
#include "tools/dataset/pack/label_table.h"

#include <inttypes.h>
#include <string.h>

static bool is_class_number(const char *text)
{
    enum { MOST_DIGITS = 9 };
    size_t digits = strspn(text, "0123456789");
    return digits > 0 && digits <= MOST_DIGITS && text[digits] == '\0';
}

static bool label_by_class_file(const struct image_list *image_list, struct image *image,
                                struct classes *classes, struct error *error)
{
    const char *text = image->class_id ? names_text(&image_list->texts, image->class_id - 1) : NULL;
    if (!text || !is_class_number(text)) {
        char path[PATH_MAX];
        image_list_path(image_list, image, path);
        if (!text)
            return error_set(error, "%s has no .cls file of its name, though other images do",
                             path);
        return error_set(error, "the .cls file of %s must hold one number from 0 up, not '%s'",
                         path, text);
    }
    while (text[0] == '0' && text[1] != '\0')
        text++;
    classes->are_numbers = true;
    image->class_id = names_intern(&classes->names, text, strlen(text));
    return image->class_id != NAME_NONE || error_no_memory(error);
}

/* Those that have neither a .cls file nor a class folder go to `flat`. */
static bool label_by_folder(struct image_list *image_list, enum split split,
                            struct classes *classes, image_array *flat, struct error *error)
{
    for (size_t i = 0; i < image_list->images.count; i++) {
        struct image *image = &image_list->images.items[i];
        const struct folder *folder = image_list_folder(image_list, image);
        if (folder->split != split)
            continue;
        if (folder->uses_class_files) {
            if (!label_by_class_file(image_list, image, classes, error))
                return false;
        } else if (folder->in_class) {
            image->class_id =
                names_intern(&classes->names, folder->in_class, strcspn(folder->in_class, "/"));
            if (image->class_id == NAME_NONE)
                return error_no_memory(error);
        } else {
            struct image **slot = ARRAY_PUSH(flat);
            if (!slot)
                return error_no_memory(error);
            *slot = image;
        }
    }
    return true;
}

static int compare_image_names(const void *left, const void *right, void *image_list)
{
    return strcmp(image_list_name(image_list, *(struct image *const *)left),
                  image_list_name(image_list, *(struct image *const *)right));
}

/* Why a line that names no training class cannot be a class name, or NULL if it can. */
static const char *objection(const char *line, const char *image, size_t train_classes)
{
    if (strncmp(image, "ILSVRC", strlen("ILSVRC")) == 0 && line[strspn(line, "0123456789")] == '\0')
        return "is a number. The list must hold synsets, such as n01440764: the numbers in "
               "ImageNet's development kit are not in the order of the labels";
    if (train_classes > 0)
        return "is not a class of the training images";
    if (strpbrk(line, ",;\t\"/") || strcasestr(line, ".jp") || strcasestr(line, ".png"))
        return "is not a class name; the list must hold one class a line, or the names of these "
               "images beside their classes";
    return NULL;
}

static bool apply_lines(struct image_list *image_list, const struct lines *lines,
                        const image_array *flat, size_t train_classes, struct classes *classes,
                        struct error *error)
{
    const char *path = image_list->label_lists.items[0];
    if (lines->entries.count != flat->count)
        return error_set(error, "%s has %s for %s; it needs one line for each, in name order", path,
                         units_plural(lines->entries.count, "label").text,
                         units_plural(flat->count, "image").text);
    for (size_t i = 0; i < flat->count; i++) {
        const struct line *line = &lines->entries.items[i];
        uint32_t id = names_intern(&classes->names, line->text, strlen(line->text));
        if (id == NAME_NONE)
            return error_no_memory(error);
        const char *name = image_list_name(image_list, flat->items[i]);
        const char *fault = id < train_classes ? NULL : objection(line->text, name, train_classes);
        if (fault)
            return error_set(error, "%s, line %zu: '%.80s' %s", path, line->number, line->text,
                             fault);
        if (i > 0 && strcmp(name, image_list_name(image_list, flat->items[i - 1])) == 0)
            return error_set(error, "%s cannot tell apart the two images named %s", path, name);
        flat->items[i]->class_id = id;
    }
    return true;
}

static int compare_class_names(const void *left, const void *right, void *names)
{
    return strcmp(names_text(names, *(const uint32_t *)left),
                  names_text(names, *(const uint32_t *)right));
}

static bool label_by_lines(struct image_list *image_list, const image_array *flat,
                           size_t train_classes, struct classes *classes, struct error *error)
{
    struct lines lines;
    bool ok = lines_read(image_list->label_lists.items[0], &lines, error) &&
              apply_lines(image_list, &lines, flat, train_classes, classes, error);
    lines_free(&lines);
    return ok;
}

/* What the classes in lists with names are. */
struct list_classes {
    bool are_numbers, are_all_trained;
    uint32_t least, most;
};

static struct list_classes weigh_classes(const struct names *listed, const struct classes *classes,
                                         size_t train_classes)
{
    struct list_classes found = {true, true, UINT32_MAX, 0};
    for (uint32_t i = 0; i < names_count(listed); i++) {
        const char *text = names_text(listed, i);
        uint32_t number = (uint32_t)strtoul(text, NULL, 10);
        found.are_numbers &= is_class_number(text);
        found.are_all_trained &= names_find(&classes->names, text, strlen(text)) < train_classes;
        found.least = MIN(found.least, number);
        found.most = MAX(found.most, number);
    }
    return found;
}

/* Caffe numbers the class folders from 0, in byte order. A list with no 0 may count in another way,
 * as ImageNet's development kit does. */
static bool label_by_folder_number(const struct pack_options *options,
                                   const struct label_table *table, struct list_classes listed,
                                   uint32_t train_classes, struct classes *classes,
                                   struct error *error)
{
    if (listed.least != 0 || listed.most >= train_classes)
        return error_set(error,
                         "%s numbers its classes from %" PRIu32 " to %" PRIu32
                         ", and nothing tells which of the %s has which number; list the classes "
                         "by name, or from 0 in the order of the folders",
                         table->labels[0].path, listed.least, listed.most,
                         units_plural(train_classes, "training class").text);
    uint32_t *sorted = calloc(train_classes, sizeof *sorted);
    if (!sorted)
        return error_no_memory(error);
    for (uint32_t id = 0; id < train_classes; id++)
        sorted[id] = id;
    qsort_r(sorted, train_classes, sizeof *sorted, compare_class_names, &classes->names);
    for (size_t i = 0; i < table->images->count; i++)
        table->images->items[i]->class_id =
            sorted[strtoul(names_text(&table->texts, table->labels[i].text), NULL, 10)];
    options->note("took the numbers in %s to count the class folders in byte order, so 0 is %s",
                  table->labels[0].path, names_text(&classes->names, sorted[0]));
    free(sorted);
    return true;
}

static bool label_by_table(const struct pack_options *options, const struct label_table *table,
                           uint32_t train_classes, struct classes *classes, struct error *error)
{
    size_t unnamed = 0;
    char path[PATH_MAX];
    for (size_t i = 0; i < table->images->count; i++)
        if (!table->labels[i].path && unnamed++ == 0)
            image_list_path(table->image_list, table->images->items[i], path);
    if (unnamed > 0)
        return error_set(error, "no label list gives the class of %s (%s in all)", path,
                         units_plural(unnamed, "image").text);
    struct list_classes listed = weigh_classes(&table->texts, classes, train_classes);
    const char *first_name = image_list_name(table->image_list, table->images->items[0]);
    if (listed.are_numbers && train_classes > 0 && !listed.are_all_trained && !classes->are_numbers)
        return label_by_folder_number(options, table, listed, train_classes, classes, error);
    const char *fault =
        listed.are_numbers && listed.least > 0 ? objection("1", first_name, 0) : NULL;
    classes->are_numbers |= listed.are_numbers && names_count(&classes->names) == 0;
    for (size_t i = 0; i < table->images->count; i++) {
        const struct listed_label *label = &table->labels[i];
        const char *text = names_text(&table->texts, label->text);
        while (classes->are_numbers && text[0] == '0' && text[1] != '\0')
            text++;
        uint32_t id = table->images->items[i]->class_id =
            names_intern(&classes->names, text, strlen(text));
        if (id == NAME_NONE)
            return error_no_memory(error);
        if (id >= train_classes && (fault || train_classes > 0))
            return error_set(error, "%s, row %" PRIu64 ": '%.80s' %s", label->path, label->row,
                             text, fault ? fault : objection(text, "", train_classes));
    }
    return true;
}

/* Images with a list of their own, where no name speaks of validation, are there to be trained on.
 */
static void assume_training(struct image_list *image_list, const struct label_table *table)
{
    for (size_t i = 0; i < image_list->folders.count; i++)
        if (image_list->folders.items[i].split == SPLIT_TRAIN)
            return;
    for (size_t i = 0; i < table->images->count; i++) {
        const char *list = path_name(table->labels[i].path);
        const char *name = image_list_name(image_list, table->images->items[i]);
        if (split_in_name(list, strlen(list)) == SPLIT_VALIDATION ||
            split_in_name(name, strlen(name)) == SPLIT_VALIDATION)
            return;
    }
    for (size_t i = 0; i < image_list->folders.count; i++)
        if (image_list->folders.items[i].is_split_assumed &&
            image_list->folders.items[i].split != SPLIT_NONE)
            image_list->folders.items[i].split = SPLIT_TRAIN;
}

static bool label_by_lists(const struct pack_options *options, struct image_list *image_list,
                           image_array *flat, uint32_t train_classes, struct classes *classes,
                           struct error *error)
{
    size_t list_count = image_list->label_lists.count;
    if (flat->count == 0)
        return list_count == 0 || error_set(error,
                                            "%s was read as a label list, but every image is in a "
                                            "class folder or has a .cls file",
                                            image_list->label_lists.items[0]);
    qsort_r(flat->items, flat->count, sizeof *flat->items, compare_image_names, image_list);
    if (list_count == 0) {
        char path[PATH_MAX];
        image_list_path(image_list, flat->items[0], path);
        return error_set(
            error,
            "%s is in no class folder (%s in all); give a list of their classes with --labels",
            path, units_plural(flat->count, "image").text);
    }
    struct label_table table = {image_list, flat, options->label_column};
    bool ok = true, has_names = true;
    for (size_t i = 0; ok && has_names && i < list_count; i++) {
        const char *path = image_list->label_lists.items[i];
        ok = label_table_read(&table, path, &has_names, error) &&
             (has_names || (list_count == 1 && !options->label_column) ||
              error_set(error, "no column of %s names the images, such as %s", path,
                        image_list_name(image_list, flat->items[0])));
    }
    ok = ok && (has_names ? label_by_table(options, &table, train_classes, classes, error)
                          : label_by_lines(image_list, flat, train_classes, classes, error));
    if (ok && has_names)
        assume_training(image_list, &table);
    label_table_free(&table);
    return ok;
}

/* The numbers of .cls files and lists are kept, so that separate runs agree whichever classes they
 * meet. */
static bool keep_numbers(struct classes *classes, struct error *error)
{
    uint32_t count = names_count(&classes->names);
    if (!(classes->labels = calloc(count + 1, sizeof *classes->labels)))
        return error_no_memory(error);
    for (uint32_t id = 0; id < count; id++) {
        const char *name = names_text(&classes->names, id);
        if (!is_class_number(name))
            return error_set(error,
                             "some images have class numbers in .cls files, and others have class "
                             "names such as '%.80s'; nothing tells which name has which number",
                             name);
        classes->labels[id] = (uint32_t)strtoul(name, NULL, 10) + 1;
    }
    return true;
}

static bool number_classes(struct classes *classes, struct error *error)
{
    uint32_t count = names_count(&classes->names);
    uint32_t *sorted = calloc(count + 1, sizeof *sorted);
    classes->labels = calloc(count + 1, sizeof *classes->labels);
    bool ok = (sorted && classes->labels) || error_no_memory(error);
    if (ok) {
        for (uint32_t id = 0; id < count; id++)
            sorted[id] = id;
        qsort_r(sorted, count, sizeof *sorted, compare_class_names, &classes->names);
        for (uint32_t place = 0; place < count; place++)
            classes->labels[sorted[place]] = place + 1;
    }
    free(sorted);
    return ok;
}

bool labels_assign(const struct pack_options *options, struct image_list *image_list,
                   struct classes *classes, struct error *error)
{
    *classes = (struct classes){0};
    image_array flat = {0};
    bool ok = label_by_folder(image_list, SPLIT_TRAIN, classes, &flat, error);
    uint32_t train_classes = names_count(&classes->names);
    ok = ok && label_by_folder(image_list, SPLIT_VALIDATION, classes, &flat, error) &&
         label_by_lists(options, image_list, &flat, train_classes, classes, error) &&
         (classes->are_numbers ? keep_numbers : number_classes)(classes, error);
    ARRAY_FREE(&flat);
    uint32_t untrained = names_count(&classes->names) - train_classes;
    if (ok && train_classes > 0 && untrained > 0)
        options->warn("the validation images have %s that the training images lack, such as %s",
                      units_plural(untrained, "class").text,
                      names_text(&classes->names, train_classes));
    return ok;
}

void classes_free(struct classes *classes)
{
    names_free(&classes->names);
    free(classes->labels);
}
