#include "tools/dataset/pack/label_table.h"

#include "base/lines.h"
#include "formats/survey/inputs.h"
#include "formats/tables/csv_file.h"
#include "formats/walk.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

#define DIGITS "0123456789"

/* Names and classes are looked for among the first columns. */
enum { MOST_COLUMNS = 64 };

static const char *const LABEL_HEADINGS[] = {
    "label",    "labels", "class",  "class_name",       "classname",
    "category", "target", "synset", "PredictionString", NULL};

struct list_row {
    uint64_t number;
    size_t first_cell, count;
};

/* One list's cells. */
struct list {
    const char *path;
    struct names texts;
    ARRAY(const char *) cells;
    ARRAY(struct list_row) rows;
    size_t width;
    uint64_t bytes;
};

static const char *cell_of(const struct list *list, size_t row, size_t column)
{
    const struct list_row *cells = &list->rows.items[row];
    return column < cells->count ? list->cells.items[cells->first_cell + column] : "";
}

static bool add_cell(struct list *list, const char *text, size_t length)
{
    static const char NO_BREAK_SPACE[] = "\xc2\xa0";
    for (size_t blank = 1; blank > 0; length -= blank)
        blank = length >= 2 && memcmp(text + length - 2, NO_BREAK_SPACE, 2) == 0
                    ? 2
                    : length > 0 && text[length - 1] == ' ';
    for (; length > 0 && *text == ' '; length--)
        text++;
    uint32_t id = names_intern(&list->texts, text, length);
    const char **cell = id == NAME_NONE ? NULL : ARRAY_PUSH(&list->cells);
    if (cell)
        *cell = names_text(&list->texts, id);
    list->bytes += length + 1;
    return cell != NULL;
}

/* In a line with only spaces between its two words, the name ends with an image's suffix or else at
 * the last space. */
static size_t name_length_in_line(const char *line)
{
    char name[PATH_MAX];
    size_t length = strlen(line);
    for (const char *space = line; (space = strchr(space, ' ')); space++) {
        length = (size_t)(space - line);
        snprintf(name, sizeof name, "%.*s", (int)length, line);
        if (path_has_image_suffix(name))
            break;
    }
    return length;
}

static bool on_row(void *context, const struct csv_row *row, struct error *error)
{
    struct list *list = context;
    size_t first = list->cells.count;
    const char *line = (const char *)row->cells[0].bytes;
    size_t length =
        row->table_width == 1 && row->count == 1 ? name_length_in_line(line) : row->cells[0].size;
    bool ok = add_cell(list, line, length) &&
              (!line[length] || add_cell(list, line + length, strlen(line + length)));
    for (size_t i = 1; ok && i < MIN(row->count, MOST_COLUMNS); i++)
        ok = add_cell(list, (const char *)row->cells[i].bytes, row->cells[i].size);
    struct list_row *added = ok ? ARRAY_PUSH(&list->rows) : NULL;
    if (!added)
        return error_no_memory(error);
    *added = (struct list_row){row->number, first, list->cells.count - first};
    list->width = MAX(list->width, added->count);
    return list->bytes <= LINES_LIMIT_BYTES ||
           error_set(error, "the list is larger than the limit of 256 MiB");
}

static const char *file_name_of(const char *path)
{
    const char *backslash = strrchr(path_name(path), '\\');
    return backslash ? backslash + 1 : path_name(path);
}

/* Lists often leave out the suffix, and a spreadsheet drops the zeros that start a number. */
static uint64_t name_hash(const char *path)
{
    const char *name = file_name_of(path);
    size_t length =
        path_has_image_suffix(name) ? (size_t)(strrchr(name, '.') - name) : strlen(name);
    for (bool is_number = strspn(name, DIGITS) == length; is_number && length > 1 && *name == '0';
         length--)
        name++;
    return XXH3_64bits(name, length);
}

static bool index_images(struct label_table *table)
{
    size_t count = table->images->count;
    table->labels = calloc(count + 1, sizeof *table->labels);
    table->next_by_name = calloc(count + 1, sizeof *table->next_by_name);
    for (size_t i = 0; table->labels && table->next_by_name && i < count; i++) {
        const struct image *image = table->images->items[i];
        uint64_t *first =
            map_insert(&table->first_by_name, name_hash(image_list_name(table->image_list, image)));
        if (!first)
            return false;
        table->next_by_name[i] = (uint32_t)*first;
        *first = i + 1;
        table->has_split[image_list_folder(table->image_list, image)->split] = true;
    }
    return table->labels && table->next_by_name;
}

static bool is_one_of(const char *word, const char *const *words)
{
    for (; *words; words++)
        if (strcasecmp(word, *words) == 0)
            return true;
    return false;
}

/* How well a column names the images. */
struct naming {
    size_t column;
    size_t images;     /* different ones */
    bool has_suffixes; /* which leave no doubt */
    size_t score;
    size_t rival; /* 1 + another column that does as well with other names, or 0 */
};

/* Where images are numbered, the row numbers and the classes may look like their names. */
static bool weigh_column(struct label_table *table, const struct list *list, struct naming *naming)
{
    static const char *const ROW_NUMBERS[] = {"", "index", "Unnamed: 0", NULL};
    struct map seen = {0};
    bool ok = true;
    for (size_t row = 0; ok && row < list->rows.count; row++) {
        const char *cell = cell_of(list, row, naming->column);
        uint64_t hash = name_hash(cell), *count;
        if (!map_find(&table->first_by_name, hash))
            continue;
        if ((ok = (count = map_insert(&seen, hash)) != NULL))
            naming->images += (*count)++ == 0;
        naming->has_suffixes |= path_has_image_suffix(cell);
    }
    map_free(&seen);
    const char *heading = cell_of(list, 0, naming->column);
    bool is_unlikely = is_one_of(heading, ROW_NUMBERS) || is_one_of(heading, LABEL_HEADINGS) ||
                       (table->column && strcasecmp(heading, table->column) == 0);
    naming->score = naming->has_suffixes ? SIZE_MAX / 2 + naming->images
                    : is_unlikely        ? naming->images
                                         : 2 * naming->images;
    return ok;
}

static bool name_the_same(const struct list *list, size_t left, size_t right)
{
    for (size_t row = 1; row < list->rows.count; row++)
        if (name_hash(cell_of(list, row, left)) != name_hash(cell_of(list, row, right)))
            return false;
    return true;
}

static bool find_name_column(struct label_table *table, const struct list *list,
                             struct naming *best)
{
    for (size_t column = 0; column < list->width; column++) {
        struct naming naming = {column};
        if (!weigh_column(table, list, &naming))
            return false;
        if (naming.score > best->score)
            *best = naming;
        else if (naming.score == best->score && !name_the_same(list, best->column, column))
            best->rival = column + 1;
    }
    return true;
}

static bool find_label_column(const struct label_table *table, const struct list *list,
                              bool has_header, size_t name_column, size_t *found,
                              struct error *error)
{
    const char *const *wanted =
        table->column ? (const char *const[]){table->column, NULL} : LABEL_HEADINGS;
    for (const char *const *name = wanted; has_header && *name; name++)
        for (*found = 0; *found < list->width; ++*found)
            if (*found != name_column && strcasecmp(cell_of(list, 0, *found), *name) == 0)
                return true;
    if (table->column) {
        *found = strspn(table->column, DIGITS) == strlen(table->column)
                     ? strtoul(table->column, NULL, 10) - 1
                     : SIZE_MAX;
        return (*found < list->width && *found != name_column) ||
               error_set(error, "%s has no column '%s' to take the classes from", list->path,
                         table->column);
    }
    size_t others = 0;
    for (size_t column = 0; column < list->width; column++)
        if (column != name_column && *cell_of(list, 0, column) && others++ == 0)
            *found = column;
    if (!has_header && others > 1 && name_column + 1 < list->width)
        *found = name_column + 1;
    else if (others != 1)
        return error_set(error,
                         "%s has %zu columns beside the images' names; say which holds the classes "
                         "with --label-column",
                         list->path, others);
    return true;
}

/* Kaggle's ImageNet has boxes after the class: "n01440764 85 1 499 272". pandas may write 3 as 3.0.
 */
static size_t class_length(const char *text)
{
    enum { BOX_NUMBERS = 4 };
    size_t digits = strspn(text, DIGITS), word = strcspn(text, " "), numbers = 0;
    for (const char *rest = text + word; *rest == ' ' && isdigit((unsigned char)rest[1]); numbers++)
        rest += 1 + strspn(rest + 1, DIGITS);
    if (numbers >= BOX_NUMBERS)
        return word;
    return digits > 0 && strcmp(text + digits, ".0") == 0 ? digits : strlen(text);
}

/* How well a row's name fits an image with the same stem: 0 for not at all. */
static size_t fit_of(const struct label_table *table, const struct image *image, const char *name,
                     enum split split)
{
    const struct folder *folder = image_list_folder(table->image_list, image);
    if (split != SPLIT_NONE && split != folder->split &&
        (table->has_split[split] || split == SPLIT_TEST))
        return 0;
    char path[2 * PATH_MAX];
    const char *own = image_list_name(table->image_list, image);
    size_t length = (size_t)snprintf(path, sizeof path, "%.*s%.*s", PATH_MAX - 1, folder->path,
                                     PATH_MAX - 1, own);
    if (!path_has_image_suffix(name))
        length = (size_t)(strrchr(path, '.') - path);
    size_t common = 0, name_length = strlen(name);
    for (; common < MIN(length, name_length); common++) {
        char letter = name[name_length - 1 - common];
        if ((letter == '\\' ? '/' : letter) != path[length - 1 - common])
            break;
    }
    return 1 + common;
}

static bool apply_row(struct label_table *table, const char *name, enum split split,
                      struct listed_label label, struct error *error)
{
    const uint64_t *first = map_find(&table->first_by_name, name_hash(name));
    size_t best = 0, best_fit = 0, ties = 0;
    for (size_t next = first ? *first : 0; next > 0; next = table->next_by_name[next - 1]) {
        size_t fit = fit_of(table, table->images->items[next - 1], name, split);
        ties = fit > best_fit ? 0 : ties + (fit == best_fit);
        best = fit > best_fit ? next - 1 : best;
        best_fit = MAX(fit, best_fit);
    }
    if (best_fit == 0)
        return true;
    if (ties > 0)
        return error_set(
            error,
            "%zu images are named '%.80s'; give their folders too, or name the list for its split",
            ties + 1, name);
    const struct listed_label *known = &table->labels[best];
    if (known->path && known->text != label.text)
        return error_set(error,
                         "'%.80s' has the class '%.80s', but '%.80s' in row %" PRIu64 " of %s",
                         name, names_text(&table->texts, label.text),
                         names_text(&table->texts, known->text), known->row, known->path);
    table->labels[best] = label;
    return true;
}

static enum split split_of_row(const struct list *list, const char *name)
{
    char path[PATH_MAX];
    const char *rest, *list_name = path_name(list->path);
    snprintf(path, sizeof path, "%s", name);
    for (char *backslash = path; (backslash = strchr(backslash, '\\'));)
        *backslash = '/';
    enum split split = split_in_folders(path, &rest);
    if (split != SPLIT_NONE)
        return split;
    /* A list that is named for a test set was still given for the images that are packed. */
    split = split_in_name(list_name, strlen(list_name));
    return split == SPLIT_TEST ? SPLIT_NONE : split;
}

static bool apply_list(struct label_table *table, const struct list *list, size_t name_column,
                       struct error *error)
{
    const char *first_name = cell_of(list, 0, name_column);
    bool has_header = !path_has_image_suffix(first_name) &&
                      !map_find(&table->first_by_name, name_hash(first_name));
    size_t column = 0;
    if (!find_label_column(table, list, has_header, name_column, &column, error))
        return false;
    for (size_t row = has_header; row < list->rows.count; row++) {
        const char *text = cell_of(list, row, column), *name = cell_of(list, row, name_column);
        if (!*text)
            continue;
        struct listed_label label = {list->path, list->rows.items[row].number,
                                     names_intern(&table->texts, text, class_length(text))};
        if (label.text == NAME_NONE)
            return error_no_memory(error);
        if (!apply_row(table, name, split_of_row(list, name), label, error))
            return error_wrap(error, "%s, row %" PRIu64, list->path, label.row);
    }
    return true;
}

static bool read_list(struct label_table *table, struct list *list, bool *names_images,
                      struct error *error)
{
    struct naming names = {0};
    struct stat status;
    /* A list with one class a line need not be CSV, so a fault shows only if the rows before it
     * name images. What is too large, or can be read only once, is left to that list's reader too.
     */
    if (stat(list->path, &status) != 0 || !S_ISREG(status.st_mode) ||
        (uint64_t)status.st_size > LINES_LIMIT_BYTES)
        return true;
    bool is_whole = csv_file_read(list->path, (struct source){0}, on_row, list, error);
    if (list->width > 1 &&
        ((!table->labels && !index_images(table)) || !find_name_column(table, list, &names)))
        return error_no_memory(error);
    *names_images =
        names.has_suffixes || 2 * names.images > MIN(list->rows.count, table->images->count);
    if (!*names_images || !is_whole)
        return !*names_images;
    if (names.rival > 0)
        return error_set(error, "%s: columns %zu and %zu could both name the images; leave one out",
                         list->path, names.column + 1, names.rival);
    return apply_list(table, list, names.column, error);
}

bool label_table_read(struct label_table *table, const char *path, bool *names_images,
                      struct error *error)
{
    struct list list = {path};
    *names_images = false;
    bool ok = read_list(table, &list, names_images, error);
    names_free(&list.texts);
    ARRAY_FREE(&list.cells);
    ARRAY_FREE(&list.rows);
    return ok;
}

void label_table_free(struct label_table *table)
{
    free(table->labels);
    free(table->next_by_name);
    names_free(&table->texts);
    map_free(&table->first_by_name);
}
