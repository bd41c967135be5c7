#include "analysis/select/category.h"

#include "base/path.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>

const char *const CATEGORY_NAMES[] = {"dataset", "checkpoint", "code", "other", NULL};

/* Each list is words between spaces. */
#define IMAGE_EXTENSIONS " jpg jpeg png webp bmp gif tif tiff ppm "
#define DATA_EXTENSIONS \
    IMAGE_EXTENSIONS "dcm nii wav flac mp3 ogg opus mp4 avi mkv webm mov" \
                     " tfrecord tfrecords rec recordio parquet arrow feather mds mdb beton "
#define CODE_EXTENSIONS \
    " py pyc pyi pyd pyx so a o h hpp c cc cpp cu cubin ptx sh jar class egg whl "
#define OTHER_EXTENSIONS " log out err yaml yml toml cfg conf ini lock pid md rst gitignore "
#define WEIGHT_EXTENSIONS " ckpt pth safetensors keras onnx gguf distcp pb "
/* Either weights or data. */
#define TENSOR_EXTENSIONS " pt bin h5 hdf5 pkl npz tar msgpack index "

static const char *const SYSTEM_DIRECTORIES[] = {"/proc/",
                                                 "/sys/",
                                                 "/etc/",
                                                 "/var/log/",
                                                 "/var/cache/fontconfig/",
                                                 "/usr/share/zoneinfo/",
                                                 "/usr/share/locale/",
                                                 "/usr/share/terminfo/",
                                                 "/usr/share/fonts/",
                                                 "/usr/share/ca-certificates/",
                                                 "/dev/shm/vader_segment",
                                                 "/dev/shm/sm_segment",
                                                 "/dev/shm/mpich_",
                                                 "/dev/shm/ucx_",
                                                 "/dev/shm/psm",
                                                 "/memfd:",
                                                 "(",
                                                 "<STD"};
static const char *const CODE_DIRECTORIES[] = {
    "/usr/lib/",       "/usr/lib64/",     "/usr/bin/",    "/usr/local/lib/",
    "/usr/local/bin/", "/usr/local/cuda", "/usr/include/"};
static const char *const CODE_PLACES[] = {
    "/site-packages/", "/dist-packages/", "/lib/python3", "/__pycache__/", ".so.",
    ".dist-info/",     ".egg-info/"};
static const char *const OTHER_PLACES[] = {"/.git/",
                                           "/wandb/",
                                           "/events.out.tfevents",
                                           "/.config/",
                                           "/.cache/matplotlib/",
                                           "/.cache/fontconfig/",
                                           "/.keras/keras.json",
                                           "/.pyenv/",
                                           "/.nv/",
                                           "/.triton/",
                                           "/torchinductor_",
                                           "/torchelastic_",
                                           "/ompi.",
                                           "/pmix_dstor_",
                                           "/dev/shm/torch_",
                                           "/dev/shm/sem.",
                                           "/dev/shm/pym-",
                                           "/dev/shm/nccl"};
static const char *const CHECKPOINT_WORDS[] = {"checkpoint", "ckpt"};
static const char *const WEIGHT_WORDS[] = {"model", "weight", "state",
                                           "optim", "epoch",  "snapshot"};

/* Which lists have a name's extension. Files mostly come in runs of one, so the last is kept. */
struct extension {
    char text[16];
    bool is_data, is_code, is_other, is_weight, is_tensor, is_weight_if_written, is_out;
};

static void look_up_extension(struct extension *last, const char *name)
{
    char word[sizeof last->text] = " ";
    const char *dot = strrchr(name, '.');
    size_t length = dot ? strlen(dot) : sizeof word;
    if (length + 2 > sizeof word) {
        *last = (struct extension){0};
        return;
    }
    for (size_t i = 1; i < length; i++)
        word[i] = (char)tolower((unsigned char)dot[i]);
    word[length] = ' ';
    if (memcmp(word, last->text, sizeof word) == 0)
        return;
    *last = (struct extension){
        .is_data = strstr(DATA_EXTENSIONS, word),
        .is_code = strstr(CODE_EXTENSIONS, word),
        .is_other = strstr(OTHER_EXTENSIONS, word),
        .is_weight = strstr(WEIGHT_EXTENSIONS, word),
        .is_tensor = strstr(TENSOR_EXTENSIONS, word),
        .is_weight_if_written = strstr(" pt index ", word),
        .is_out = strcmp(word, " out ") == 0,
    };
    memcpy(last->text, word, sizeof word);
}

bool category_names_image(const char *path)
{
    const char *dot = strrchr(path_name(path), '.');
    char word[8];
    return dot && snprintf(word, sizeof word, " %s ", dot + 1) < (int)sizeof word &&
           strcasestr(IMAGE_EXTENSIONS, word);
}

/* This runs a hundred times for each file, and nearly always fails within two characters. */
static bool begins(const char *text, const char *part)
{
    size_t same = 0;
    while (part[same] && text[same] == part[same])
        same++;
    return !part[same];
}

static bool holds_in_any_case(const char *text, const char *part)
{
    return strcasestr(text, part) != NULL;
}

static bool any(bool (*test)(const char *, const char *), const char *text,
                const char *const *parts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (test(text, parts[i]))
            return true;
    return false;
}

#define ANY(test, text, parts) any(test, text, parts, COUNT_OF(parts))

/* Each place starts with a slash or a dot. */
static bool is_in_any(const char *path, const char *const *places, size_t count)
{
    for (; (path = strpbrk(path, "/.")); path++)
        if (any(begins, path, places, count))
            return true;
    return false;
}

#define IS_IN_ANY(path, places) is_in_any(path, places, COUNT_OF(places))

bool category_names_weights(const char *text)
{
    return ANY(holds_in_any_case, text, CHECKPOINT_WORDS) ||
           ANY(holds_in_any_case, text, WEIGHT_WORDS) || strstr(text, "variables");
}

static bool is_checkpoint(const char *path, const char *name, const struct extension *extension,
                          bool written)
{
    /* Directories further up name the project, not the file. */
    const char *slash = name > path ? memrchr(path, '/', (size_t)(name - 1 - path)) : NULL;
    const char *parent = slash ? slash : path;
    bool is_tensorflow_shard = strstr(name, ".data-0") && strstr(name, "-of-");
    return extension->is_weight || is_tensorflow_shard ||
           ANY(holds_in_any_case, name, CHECKPOINT_WORDS) ||
           (text_starts_with(name, "part-0") && strstr(parent, "_temp/")) ||
           (written && extension->is_weight_if_written) ||
           (extension->is_tensor && ANY(holds_in_any_case, name, WEIGHT_WORDS)) ||
           ((written || extension->is_tensor) && ANY(holds_in_any_case, parent, CHECKPOINT_WORDS));
}

/* Settings and vocabularies, as opposed to a corpus in the same format. */
static bool is_small_note(const char *name, const struct catalog_file *file)
{
    static const char *const WORDS[] = {"config", "setting", "param",   "tokenizer", "vocab",
                                        "merges", "readme",  "license", "version"};
    enum { SMALL_BYTES = 16 << 20 };
    return file->size_bytes < SMALL_BYTES && ANY(holds_in_any_case, name, WORDS);
}

/* In a log from a cluster, one program's output is often the next one's input. */
static bool is_output_read_back(const struct extension *extension, const struct catalog_file *file)
{
    return file->extent_bytes > 0 && !(file->flags & FILE_WRITTEN) && extension->is_out;
}

static enum category categorise(const char *path, const struct catalog_file *file,
                                struct extension *extension)
{
    if (file->flags & FILE_HOST)
        return CATEGORY_OTHER;
    char url[PATH_MAX];
    if (file->flags & FILE_OBJECT && strchr(path, '#')) {
        snprintf(url, sizeof url, "%.*s", (int)strcspn(path, "#"), path);
        path = url;
    }
    const char *name = path_name(path);
    look_up_extension(extension, name);
    bool written = file->flags & FILE_WRITTEN;
    bool consumed = file->flags & (FILE_READ | FILE_MAPPED);
    if (ANY(begins, path, SYSTEM_DIRECTORIES))
        return CATEGORY_OTHER;
    if (extension->is_code || IS_IN_ANY(path, CODE_PLACES) || ANY(begins, path, CODE_DIRECTORIES))
        return CATEGORY_CODE;
    if (strcmp(name, "lock.mdb") == 0 || (written && text_ends_with(name, "-lock"))) /* LMDB's */
        return CATEGORY_OTHER;
    if (extension->is_data || is_output_read_back(extension, file))
        return written && !consumed ? CATEGORY_OTHER : CATEGORY_DATASET;
    if (extension->is_other || IS_IN_ANY(path, OTHER_PLACES))
        return CATEGORY_OTHER;
    if (is_checkpoint(path, name, extension, written))
        return CATEGORY_CHECKPOINT;
    return consumed && !is_small_note(name, file) ? CATEGORY_DATASET : CATEGORY_OTHER;
}

enum category category_of_file(const char *path, const struct catalog_file *file)
{
    return categorise(path, file, &(struct extension){0});
}

static bool has_python_library(const struct catalog *catalog, const char *prefix, size_t length)
{
    for (uint32_t i = 0; i < catalog->files.count; i++) {
        const char *path = catalog_path(catalog, i);
        if (strncmp(path, prefix, length) == 0 && begins(path + length, "/lib/python3"))
            return true;
    }
    return false;
}

/* The commands of a Python environment, such as ENV/bin/torchrun, are scripts with no extension. */
static void find_python_commands(const struct catalog *catalog, uint8_t *categories)
{
    const char *checked = "";
    size_t checked_length = SIZE_MAX;
    bool is_environment = false;
    for (uint32_t i = 0; i < catalog->files.count; i++) {
        const char *path = catalog_path(catalog, i);
        size_t folder_length = (size_t)(path_name(path) - path);
        if (categories[i] != CATEGORY_DATASET || folder_length < strlen("/bin/"))
            continue;
        size_t length = folder_length - strlen("/bin/");
        if (!begins(path + length, "/bin/"))
            continue;
        if (length != checked_length || strncmp(path, checked, length) != 0)
            is_environment = has_python_library(catalog, path, length);
        checked = path;
        checked_length = length;
        if (is_environment)
            categories[i] = CATEGORY_CODE;
    }
}

void categorise_files(const struct catalog *catalog, uint8_t *categories)
{
    struct extension extension = {0};
    for (uint32_t i = 0; i < catalog->files.count; i++)
        categories[i] =
            (uint8_t)categorise(catalog_path(catalog, i), &catalog->files.items[i], &extension);
    find_python_commands(catalog, categories);
    /* A checkpoint is often written under a temporary name, or is a link into a store of blobs. */
    for (size_t i = 0; i < catalog->aliases.count; i++) {
        const struct catalog_alias *alias = &catalog->aliases.items[i];
        uint8_t *category = &categories[alias->file];
        const struct catalog_file *file = &catalog->files.items[alias->file];
        bool is_nameless = !strchr(path_name(catalog_path(catalog, alias->file)), '.');
        if (alias->kind == ALIAS_RENAMED ? *category == CATEGORY_OTHER
                                         : *category == CATEGORY_DATASET && is_nameless)
            *category = (uint8_t)categorise(alias->path, file, &extension);
    }
}
