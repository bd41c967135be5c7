#include "cli/doctor_checks.h"

#include "base/units.h"
#include "capture/recorder/recorder.h"
#include "capture/samplers/nvml.h"
#include "capture/stacks/stack_sampler.h"
#include "content/fingerprint.h"
#include "formats/hdf5.h"
#include "formats/image_plugin.h"
#include "formats/python_reader.h"
#include "system/host_counters.h"
#include "system/machine.h"
#include "system/storage.h"
#include "system/ticks.h"
#include "tools/bench/cluster/cluster.h"
#include "tools/bench/train/blas.h"
#include "tools/trial/trial.h"

#include <errno.h>
#include <fts.h>
#include <stdio.h>
#include <unistd.h>

#define found(finding, ...) (error_format(finding, 0, __VA_ARGS__), true)

static bool records_with(const char *tracer, struct error *finding)
{
    return trial_record(tracer, finding) && found(finding, "recorded a test job");
}

static bool check_preload(const char *data_path, struct error *finding)
{
    (void)data_path;
    return records_with("preload", finding);
}

static bool check_ptrace(const char *data_path, struct error *finding)
{
    (void)data_path;
    return records_with("ptrace", finding);
}

static bool check_bpf(const char *data_path, struct error *finding)
{
    (void)data_path;
    return records_with("bpf", finding);
}

static bool check_stacks(const char *data_path, struct error *finding)
{
    (void)data_path;
    return stack_sampler_check(finding) &&
           found(finding, "a job's Python stacks and the states of its threads can be read");
}

static bool check_fingerprints(const char *data_path, struct error *finding)
{
    (void)data_path;
    return found(finding, "XXH3 with %s instructions", fingerprinter_best()->unit);
}

static bool check_clock(const char *data_path, struct error *finding)
{
    (void)data_path;
    if (!tick_counter_is_trusted(finding))
        return error_wrap(finding, "preload times calls with clock_gettime, which costs more"),
               true;
    return found(finding, "the CPU's counter");
}

static bool check_kernel_counters(const char *data_path, struct error *finding)
{
    (void)data_path;
    if (!storage_is_counted_by_kernel())
        return error_set(finding, "there is no /proc/PID/io, so unseen I/O goes unreported");
    return found(finding, "totals are checked against /proc/PID/io");
}

/* Some file systems can be judged only by one of their files. */
static bool holds_accounted_file(const char *path)
{
    enum { ENTRIES_TRIED = 64 };
    FTS *walk =
        fts_open((char *const[]){(char *)path, NULL}, FTS_LOGICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
    bool is_accounted = false;
    const FTSENT *entry;
    for (int i = 0; walk && !is_accounted && i < ENTRIES_TRIED && (entry = fts_read(walk)); i++)
        is_accounted = storage_counting_of(entry->fts_path) == STORAGE_COUNTED;
    if (walk)
        fts_close(walk);
    return is_accounted;
}

static bool check_storage(const char *data_path, struct error *finding)
{
    if (access(data_path, F_OK) != 0)
        return error_system(finding, errno, "%s", data_path);
    if (!holds_accounted_file(data_path))
        return error_set(finding,
                         "the file system of %s may not report what it reads from storage, so "
                         "bytes from storage will be unknown until a read shows that it does",
                         data_path);
    return found(finding, "bytes from storage can be measured under %s", data_path);
}

static bool check_hdf5(const char *data_path, struct error *finding)
{
    (void)data_path;
    const struct hdf5_plugin *plugin = hdf5_load(finding);
    return plugin && found(finding, "libhdf5 %s, for HDF5 files", plugin->library_version);
}

static bool check_images(const char *data_path, struct error *finding)
{
    (void)data_path;
    return image_plugin_load(finding) &&
           found(finding, "WebP, BMP, TIFF, GIF and PPM images can be read");
}

static bool has_python_library(enum python_library library, const char *formats,
                               struct error *finding)
{
    struct python_reader *reader = python_reader_take(library, finding);
    bool works = reader ? found(finding, "%s, for %s", python_reader_title(reader), formats)
                        : error_wrap(finding, "for %s", formats);
    python_reader_give_back(reader);
    python_readers_stop();
    return works;
}

static bool check_parquet(const char *data_path, struct error *finding)
{
    (void)data_path;
    return has_python_library(PYTHON_PYARROW, "Parquet, Arrow and Feather files", finding);
}

static bool check_zarr(const char *data_path, struct error *finding)
{
    (void)data_path;
    return has_python_library(PYTHON_ZARR, "zarr stores", finding);
}

static bool check_mpi(const char *data_path, struct error *finding)
{
    (void)data_path;
    const struct mpi_plugin *plugin = cluster_load_mpi(finding);
    if (!plugin)
        return false;
    char library[128];
    plugin->describe(library, sizeof library);
    return found(finding, "%s, for bench under that MPI's launcher", library);
}

static bool check_blas(const char *data_path, struct error *finding)
{
    (void)data_path;
    return blas_load(finding) && found(finding, "bench can train --model=trivial");
}

static bool check_monitors(const char *data_path, struct error *finding)
{
    (void)data_path;
    return host_can_be_sampled(finding) &&
           found(finding, "a job may use %g of this machine's cores and %s of memory",
                 (double)machine_millicores() / 1000, units_bytes(machine_memory_bytes()).text);
}

static bool check_gpus(const char *data_path, struct error *finding)
{
    (void)data_path;
    struct nvml *nvml = nvml_open(getenv("CUDA_VISIBLE_DEVICES"), finding);
    if (!nvml)
        return false;
    size_t count = nvml_gpu_count(nvml);
    nvml_close(nvml);
    return found(finding, "%s will be sampled", units_plural(count, "GPU").text);
}

const struct check CHECKS[] = {
    {"preload", true, check_preload},
    {"ptrace", false, check_ptrace},
    {"bpf", false, check_bpf},
    {"stacks", false, check_stacks},
    {"fingerprints", false, check_fingerprints},
    {"clock", false, check_clock},
    {"counters", false, check_kernel_counters},
    {"storage", false, check_storage},
    {"monitors", false, check_monitors},
    {"gpus", false, check_gpus},
    {"hdf5", false, check_hdf5},
    {"images", false, check_images},
    {"parquet", false, check_parquet},
    {"zarr", false, check_zarr},
    {"mpi", false, check_mpi},
    {"cblas", false, check_blas},
    {0},
};
