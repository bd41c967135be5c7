#include "tools/bench/train/train_dir.h"

#include "base/path.h"
#include "tools/bench/train/checkpoint.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PREFIX "model-"

struct checkpoint_path {
    char text[PATH_MAX + 64];
};

static struct checkpoint_path path_in(const char *folder, uint64_t step)
{
    struct checkpoint_path path;
    snprintf(path.text, sizeof path.text, "%.*s%s" PREFIX "%" PRIu64 ".ckpt", PATH_MAX, folder,
             text_ends_with(folder, "/") ? "" : "/", step);
    return path;
}

static bool add_step(struct train_dir *dir, uint64_t step, struct error *error)
{
    if (dir->steps.count > 0 && dir->steps.items[dir->steps.count - 1] == step)
        return true;
    if (!ARRAY_EXTEND(&dir->steps, dir->steps.count + 1))
        return error_no_memory(error);
    size_t place = dir->steps.count - 1;
    for (; place > 0 && dir->steps.items[place - 1] > step; place--)
        dir->steps.items[place] = dir->steps.items[place - 1];
    dir->steps.items[place] = step;
    return true;
}

static bool list_steps(struct train_dir *dir, const char *path, struct error *error)
{
    DIR *folder = opendir(path);
    if (!folder)
        return (errno == ENOENT && !dir->plan->settings.eval) ||
               error_system(error, errno, "cannot open %s", path);
    bool ok = true;
    for (const struct dirent *entry; ok && (entry = readdir(folder));) {
        if (!text_starts_with(entry->d_name, PREFIX))
            continue;
        uint64_t step = strtoull(entry->d_name + strlen(PREFIX), NULL, 10);
        if (strcmp(path_name(path_in(path, step).text), entry->d_name) == 0)
            ok = add_step(dir, step, error);
    }
    closedir(folder);
    return ok;
}

bool train_dir_open(struct train_dir *dir, const struct plan *plan, struct error *error)
{
    const char *path = plan->settings.training.train_dir;
    *dir = (struct train_dir){.plan = plan};
    if (plan->saves && !(dir->is_staged = staging_begin(&dir->staging, path, error)))
        return false;
    return list_steps(dir, path, error) &&
           (!plan->settings.eval || dir->steps.count > 0 ||
            error_set(error, "there is no checkpoint in %s to evaluate", path));
}

void train_dir_close(struct train_dir *dir)
{
    if (dir->is_staged)
        staging_end(&dir->staging);
    ARRAY_FREE(&dir->steps);
    dir->is_staged = false;
}

bool train_dir_restore(const struct train_dir *dir, struct variables *variables, uint64_t *step,
                       struct error *error)
{
    uint64_t newest = dir->steps.items[dir->steps.count - 1];
    struct checkpoint_path path = path_in(dir->plan->settings.training.train_dir, newest);
    /* A new checkpoint must be the newest by its name too. */
    return checkpoint_read(path.text, dir->plan, variables, step, error) &&
           (*step == newest || !dir->plan->saves ||
            error_set(error, "%s holds step %" PRIu64 "; give it that number in its name",
                      path.text, *step));
}

static void remove_old_checkpoints(struct train_dir *dir)
{
    const struct training_settings *settings = &dir->plan->settings.training;
    if (settings->kept_checkpoints == 0)
        return;
    size_t own = 0;
    for (size_t i = 0; i < dir->steps.count; i++) {
        uint64_t step = dir->steps.items[i];
        if (checkpoint_is_own(path_in(settings->train_dir, step).text, dir->plan, step))
            dir->steps.items[own++] = step;
    }
    size_t old = own - MIN(own, (size_t)settings->kept_checkpoints);
    for (size_t i = 0; i < old; i++)
        unlink(path_in(settings->train_dir, dir->steps.items[i]).text);
    dir->steps.count = own - old;
    memmove(dir->steps.items, dir->steps.items + old, dir->steps.count * sizeof(uint64_t));
}

bool train_dir_save(struct train_dir *dir, const struct variables *variables, uint64_t step,
                    struct error *error)
{
    const struct training_settings *settings = &dir->plan->settings.training;
    struct checkpoint_path staged = path_in(dir->staging.path, step);
    const char *name = path_name(staged.text);
    struct checkpoint_path final = path_in(settings->train_dir, step);
    struct stat status;
    if (lstat(final.text, &status) == 0 && !checkpoint_is_own(final.text, dir->plan, step))
        return error_set(error, "cannot save step %" PRIu64 ": bench did not write %s", step,
                         final.text);
    if (!checkpoint_write(staged.text, dir->plan, variables, step, error) ||
        !staging_publish(&dir->staging, name, name, error) || !add_step(dir, step, error))
        return false;
    if (fsync(dir->staging.output_descriptor) != 0 && errno != EINVAL)
        return error_system(error, errno, "cannot write to %s", settings->train_dir);
    remove_old_checkpoints(dir);
    return true;
}
