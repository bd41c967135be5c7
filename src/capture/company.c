#include "capture/company.h"

#include "base/clock.h"
#include "base/host_lock.h"
#include "base/launchers.h"
#include "base/path.h"
#include "base/random.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define POLL_NS (50 * NS_PER_MS)
#define TURN_POLL_NS (10 * NS_PER_MS)

enum { POLLS_FOR_LATE_RANKS = 20 };

/* Whatever the launcher, these tell one allocation from the next. */
static const char *const SCHEDULER_IDS[] = {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID"};
/* Above 0, the ranks of one job are being started again. */
static const char *const RESTART_COUNTS[] = {"TORCHELASTIC_RESTART_COUNT", "SLURM_RESTART_COUNT"};

static uint64_t hash_variables(uint64_t hash, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count && names[i]; i++) {
        const char *value = getenv(names[i]);
        hash = XXH3_64bits_withSeed(value ? value : "", value ? strlen(value) : 0, hash);
    }
    return hash;
}

static uint64_t launch_id(struct placement placement)
{
    /* torchrun may choose a new port at each restart, so a run with an id goes by that alone. */
    const char *run = getenv("TORCHELASTIC_RUN_ID");
    bool is_elastic =
        placement.launcher->kind == LAUNCHER_TORCHRUN && run && strcmp(run, "none") != 0;
    uint64_t hash = hash_variables(is_elastic ? 0 : (uint64_t)placement.rank_count,
                                   placement.launcher->ids, is_elastic ? 1 : LAUNCHER_ID_VARIABLES);
    return hash_variables(hash, SCHEDULER_IDS, COUNT_OF(SCHEDULER_IDS));
}

struct company company_alone(void)
{
    return (struct company){{random_id(), random_id(), .rank = -1}, .evicted_lock = -1};
}

struct company company_find(const char *job_id)
{
    struct company company = company_alone();
    struct placement placement = placement_own();
    company.is_shared = job_id || placement.rank_count > 1;
    if (placement.rank_count > 1) {
        company.identity.job_id = launch_id(placement);
        company.identity.rank = placement.rank;
        company.recorders = placement.rank_count;
    }
    if (job_id)
        company.identity.job_id = XXH3_64bits(job_id, strlen(job_id));
    /* Some launchers give every run the same id, and then only a rank's own file shows that the
     * trace is an earlier run's. */
    company.identity.is_first_of_rank = !job_id && company.is_shared;
    for (size_t i = 0; i < COUNT_OF(RESTART_COUNTS); i++)
        company.identity.is_first_of_rank &= launcher_number(getenv(RESTART_COUNTS[i])) <= 0;
    return company;
}

static void name_numbered(const struct company *company, int number, char *name, size_t size)
{
    char suffix[16] = "";
    if (number > 1)
        snprintf(suffix, sizeof suffix, "-%d", number);
    snprintf(name, size, "feedscope-job-%08" PRIx32 "%s.trace", (uint32_t)company->identity.job_id,
             suffix);
}

void company_name_trace(const struct company *company, bool force, char *name, size_t size)
{
    int number = 0;
    do
        name_numbered(company, ++number, name, size);
    while (!force && trace_directory_has_rank(name, &company->identity));
    if (!company->identity.is_first_of_rank && number > 1)
        name_numbered(company, number - 1, name, size);
}

/* Ranks may give one name in different working directories. */
static uint64_t eviction_key(const struct company *company, const text_list *paths)
{
    uint64_t key = company->identity.job_id;
    char here[PATH_MAX];
    for (size_t i = 0; i < paths->count; i++) {
        if (paths->items[i][0] != '/' && getcwd(here, sizeof here))
            key = XXH3_64bits_withSeed(here, strlen(here), key);
        key = XXH3_64bits_withSeed(paths->items[i], strlen(paths->items[i]), key);
    }
    return key;
}

/* The lock that others wait for is given up before the job starts, since the job may well wait for
 * them. */
bool company_evict(struct company *company, const text_list *paths, struct eviction *eviction,
                   struct error *error)
{
    uint64_t key = eviction_key(company, paths);
    bool takes_turns = company->is_shared && paths->count > 0;
    int turn = -1;
    while (takes_turns && !host_lock_take("evicting", key, &turn))
        nanosleep(&(struct timespec){.tv_nsec = TURN_POLL_NS}, NULL);
    bool is_first = !takes_turns || host_lock_take("evicted", key, &company->evicted_lock);
    bool ok = true;
    for (size_t i = 0; ok && is_first && i < paths->count; i++)
        ok = cold_evict(paths->items[i], eviction, error);
    if (!ok)
        host_lock_release(&company->evicted_lock);
    host_lock_release(&turn);
    return ok;
}

struct sign {
    char path[PATH_JOINED_MAX];
};

#define SIGN_PREFIX ".feedscope-%016" PRIx64 "-"

static struct sign sign_of(const struct company *company, const struct trace_place *place,
                           const char *state)
{
    struct sign sign;
    const struct trace_identity *identity = &company->identity;
    snprintf(sign.path, sizeof sign.path, "%s/" SIGN_PREFIX "%" PRIx64 ".%s", place->directory,
             identity->job_id,
             identity->rank < 0 ? identity->recorder_id : (uint64_t)identity->rank, state);
    return sign;
}

void company_enter(const struct company *company, const struct trace_place *place)
{
    if (!company->is_shared)
        return;
    int descriptor =
        open(sign_of(company, place, "running").path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (descriptor >= 0)
        close(descriptor);
    unlink(sign_of(company, place, "ended").path);
}

struct roll {
    char prefix[48];
    char first[NAME_MAX + 1];
};

/* How many recorders have ended, or 0 while one is running or speaking for the job. */
static int32_t call_roll(struct roll *roll, DIR *directory)
{
    int32_t ended = 0;
    rewinddir(directory);
    for (const struct dirent *entry; (entry = readdir(directory));) {
        if (!text_starts_with(entry->d_name, roll->prefix))
            continue;
        if (!text_ends_with(entry->d_name, ".ended"))
            return 0;
        if (ended++ == 0 || strcmp(entry->d_name, roll->first) < 0)
            snprintf(roll->first, sizeof roll->first, "%s", entry->d_name);
    }
    return ended;
}

/* Recorders that end together see the same signs, and only one can rename the first. Ranks that
 * have left no sign may be late, or may write to another host's disk. */
static bool claim_last(const struct company *company, DIR *directory)
{
    struct roll roll;
    snprintf(roll.prefix, sizeof roll.prefix, SIGN_PREFIX, company->identity.job_id);
    int32_t ended = call_roll(&roll, directory);
    for (int i = 0; ended > 0 && ended < company->recorders && i < POLLS_FOR_LATE_RANKS; i++) {
        nanosleep(&(struct timespec){.tv_nsec = POLL_NS}, NULL);
        if (call_roll(&roll, directory) != ended)
            return false;
    }
    char claim[sizeof roll.prefix + 8];
    snprintf(claim, sizeof claim, "%sall", roll.prefix);
    int base = dirfd(directory);
    if (ended == 0 || base < 0 || renameat(base, roll.first, base, claim) != 0)
        return false;
    rewinddir(directory);
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (text_starts_with(entry->d_name, roll.prefix) && text_ends_with(entry->d_name, ".ended"))
            unlinkat(base, entry->d_name, 0);
    unlinkat(base, claim, 0);
    return true;
}

bool company_leave(struct company *company, const struct trace_place *place, bool job_ran)
{
    host_lock_release(&company->evicted_lock);
    if (!company->is_shared)
        return true;
    struct sign running = sign_of(company, place, "running");
    if (!job_ran) {
        unlink(running.path);
        return false;
    }
    rename(running.path, sign_of(company, place, "ended").path);
    DIR *directory = opendir(place->directory);
    bool is_last = directory && claim_last(company, directory);
    if (directory)
        closedir(directory);
    return is_last;
}
