#include "bench/cluster/launcher.h"

#include "base/array.h"

#define OTHER_MPI "use that MPI's own mpirun, or build feedscope with the launcher's MPI"

/* The innermost comes first: srun often starts mpirun's daemons, and either starts torchrun. */
static const struct {
    const char *sign, *rank, *ranks; /* variables */
    struct bench_launcher launcher;
} LAUNCHERS[] = {
    {"TORCHELASTIC_RUN_ID", "RANK", "WORLD_SIZE", {"torchrun", "use mpirun or srun", false}},
    {"OMPI_COMM_WORLD_SIZE",
     "OMPI_COMM_WORLD_RANK",
     "OMPI_COMM_WORLD_SIZE",
     {"Open MPI's mpirun", OTHER_MPI, true}},
    {"PMI_SIZE",
     "PMI_RANK",
     "PMI_SIZE",
     {"a PMI launcher, such as MPICH's or Intel MPI's", OTHER_MPI, true}},
    /* A batch script has SLURM_NTASKS too, and is one process. */
    {"SLURM_STEP_NUM_TASKS",
     "SLURM_PROCID",
     "SLURM_STEP_NUM_TASKS",
     {"srun", "give srun the --mpi that this MPI needs, such as --mpi=pmix", true}},
};

static bool read_number(const char *variable, uint32_t *number)
{
    const char *text = getenv(variable);
    if (!text)
        return false;
    char *end;
    unsigned long value = strtoul(text, &end, 10);
    *number = (uint32_t)value;
    return end != text && !*end && value <= INT32_MAX;
}

struct bench_launcher bench_launcher_find(void)
{
    for (size_t i = 0; i < COUNT_OF(LAUNCHERS); i++) {
        struct bench_launcher launcher = LAUNCHERS[i].launcher;
        if (getenv(LAUNCHERS[i].sign) && read_number(LAUNCHERS[i].rank, &launcher.rank) &&
            read_number(LAUNCHERS[i].ranks, &launcher.ranks) && launcher.rank < launcher.ranks)
            return launcher;
    }
    return (struct bench_launcher){.ranks = 1};
}
