#include "bench/cluster/launcher.h"

#include "base/array.h"

#define OTHER_MPI "use that MPI's own mpirun, or build feedscope with the launcher's MPI"

/* The innermost comes first: srun often starts mpirun's daemons, and either starts torchrun. */
static const struct {
    const char *sign, *rank, *ranks; /* variables */
    struct bench_launcher launcher;
} LAUNCHERS[] = {
    {"TORCHELASTIC_RUN_ID",
     "RANK",
     "WORLD_SIZE",
     {"torchrun", "it is no launcher for MPI; use mpirun or srun", false}},
    {"OMPI_COMM_WORLD_SIZE",
     "OMPI_COMM_WORLD_RANK",
     "OMPI_COMM_WORLD_SIZE",
     {"Open MPI's mpirun", OTHER_MPI, true}},
    {"PMI_SIZE",
     "PMI_RANK",
     "PMI_SIZE",
     {"this PMI launcher, such as MPICH's mpiexec", OTHER_MPI, true}},
    {"MV2_COMM_WORLD_SIZE",
     "MV2_COMM_WORLD_RANK",
     "MV2_COMM_WORLD_SIZE",
     {"MVAPICH's launcher", OTHER_MPI, true}},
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
    /* Its rank 0 looks like a process that is alone, but the others' errors end the job. */
    struct bench_launcher unknown = {"this launcher",
                                     "it does not say how many there are; " OTHER_MPI};
    if (!read_number("PMIX_RANK", &unknown.rank) && !read_number("PMI_RANK", &unknown.rank))
        unknown.rank = 0;
    unknown.ranks = unknown.rank + 1;
    return unknown;
}
