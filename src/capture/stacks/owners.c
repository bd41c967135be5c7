#include "capture/stacks/owners.h"

#include "base/file.h"
#include "base/path.h"
#include "capture/stacks/objects.h"
#include "system/process.h"
#include "system/process_files.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_NAMES = 64, LARGEST_SCRIPT_BYTES = 4096 };

/* Libraries wherever they are, as in a checkout. */
static const char FRAMEWORKS[] = " torch tensorflow keras tf_keras ";
/* These run the job's code, and do not become the job by being run. */
static const char LAUNCHERS[] =
    " accelerate deepspeed lightning lightning_fabric pytorch_lightning transformers datasets "
    "horovod colossalai composer ray dask distributed joblib mpi4py submitit hydra wandb mlflow "
    "jax grain fire pytest _pytest coverage debugpy IPython ipykernel ipykernel_launcher "
    "jupyter_core papermill pip poetry pipenv ";
static const char WRAPPERS[] = " error_handler op_dispatch_handler wrapper wrapped new_func "
                               "decorated converted_call _call_unconverted _wrapped_call_impl "
                               "decorate_context reraise_with_filtered_traceback ";

/* `list` has a space on each side of each word. */
static bool is_among(const char *list, const char *word, size_t length)
{
    for (const char *at = list; length > 0 && (at = strchr(at, ' ')); at++)
        if (strncmp(at + 1, word, length) == 0 && at[length + 1] == ' ')
            return true;
    return false;
}

static void add_name(struct names *names, const char *text, size_t length)
{
    if (length > 0 && names_count(names) < MOST_NAMES)
        names_intern(names, text, length);
}

static void add_own_package(struct owners *owners, const char *module)
{
    size_t length = strcspn(module, ". \n");
    if (!is_among(LAUNCHERS, module, length))
        add_name(&owners->own_packages, module, length);
}

/* An installer writes a few lines that import the entry point and exit with its result. */
static void add_console_script(struct owners *owners, pid_t pid, const char *script)
{
    char path[PATH_JOINED_MAX];
    path_join(process_descriptor_path(pid, AT_FDCWD).text, script, path);
    struct buffer text = {0};
    struct error ignored;
    struct stat status;
    if (!text_ends_with(script, ".py") && stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
        file_read_whole(path, LARGEST_SCRIPT_BYTES, &text, &ignored)) {
        const char *import = strstr((const char *)text.bytes, "\nfrom ");
        if (import && strstr(import, "sys.exit("))
            add_own_package(owners, import + strlen("\nfrom "));
    }
    buffer_free(&text);
}

/* Python's options may share a word, as in -um, and a value may follow in it, as in -Wignore. */
static void add_what_runs(struct owners *owners, pid_t pid, const struct buffer *words)
{
    const char *word = (const char *)words->bytes, *end = word + words->size;
    while ((word += strlen(word) + 1) < end) {
        if (word[0] != '-') {
            add_console_script(owners, pid, word);
            return;
        }
        const char *option = word[1] == '-' ? "" : word + strcspn(word, "cmWX");
        if (!*option)
            continue;
        const char *value = option[1] ? option + 1 : (word += strlen(word) + 1);
        if (value >= end || *option == 'c')
            return;
        if (*option == 'm') {
            add_own_package(owners, value);
            return;
        }
    }
}

void owners_meet(struct owners *owners, const struct interpreter *python)
{
    char file[PATH_MAX];
    uint64_t os = module_dict(python, dict_find_name(python, python->notice.modules, "os"));
    if (object_text(python, dict_find_name(python, os, "__file__"), file, sizeof file))
        add_name(&owners->standard_folders, file, (size_t)(path_name(file) - file));
    struct buffer words = {0};
    if (process_read_arguments((pid_t)python->notice.pid, &words))
        add_what_runs(owners, (pid_t)python->notice.pid, &words);
    buffer_free(&words);
}

static bool is_library(const struct owners *owners, const char *file, const char *module)
{
    static const char INSTALLED[] = "-packages/";
    if (is_among(FRAMEWORKS, module, strcspn(module, ".")))
        return true;
    if (file[0] == '<')
        return strcmp(module, "__main__") != 0 || text_starts_with(file, "<frozen");
    const char *package = strstr(file, INSTALLED);
    if (package) {
        package += strlen(INSTALLED);
        size_t length = strcspn(package, "/.");
        return is_among(FRAMEWORKS, package, length) ||
               names_find(&owners->own_packages, package, length) == NAME_NONE;
    }
    for (uint32_t i = 0; i < names_count(&owners->standard_folders); i++)
        if (text_starts_with(file, names_text(&owners->standard_folders, i)))
            return true;
    return false;
}

enum frame_owner owners_find(const struct owners *owners, const char *file, const char *module,
                             const char *function)
{
    if (text_starts_with(file, "<frozen importlib"))
        return OWNER_IMPORTER;
    if (is_among(" _feedscope feedscope ", module, strcspn(module, ".")) ||
        strstr(file, "__autograph_generated_file"))
        return OWNER_WRAPPER;
    if (!is_library(owners, file, module))
        return OWNER_JOB;
    const char *dot = strrchr(function, '.'), *bare = dot ? dot + 1 : function;
    return is_among(WRAPPERS, bare, strlen(bare)) ? OWNER_WRAPPER : OWNER_LIBRARY;
}

void owners_free(struct owners *owners)
{
    names_free(&owners->standard_folders);
    names_free(&owners->own_packages);
}
