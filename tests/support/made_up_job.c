/* Usage: made_up_job DIRECTORY RANKS RECORDERS WORKERS FILES STEPS MAX_BYTES [killed]
 * Writes the trace of a job that never ran, through the recorder's own writer, sums and status. It
 * prints what is true of the job, and the writer's memory as it went, as JSON.
 *
 * The ranks keep in step, and each waits for its own share of the batches. Workers start anew at
 * each epoch, and spend three quarters of their time in `augment` and the rest reading. The first
 * epoch comes from storage, and so does the last third of the epochs, in which waits are longer. */
#include "base/clock.h"
#include "base/file.h"
#include "base/random.h"
#include "capture/watch/status_maker.h"
#include "system/process.h"
#include "trace/side_files.h"
#include "trace/writer.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BATCH = 32, FILE_BYTES = 110000, MOST_RANKS = 64, MEMORY_POINTS = 4 };
enum { LOOP = 1, AUGMENT, READ }; /* frames, each with a stack of the same number */

#define COMPUTE_NS (400 * NS_PER_MS)
#define START_NS NS_PER_SECOND
#define MONITOR_NS (60 * NS_PER_SECOND)
#define STATUS_NS (600 * NS_PER_SECOND)

static const uint64_t STRIDE = 2654435761; /* a prime, so its multiples go through all the files */

static struct {
    const char *directory;
    int64_t ranks, recorders, workers, files, steps;
    uint64_t max_bytes;
    bool is_killed;
    int64_t epoch_steps, first_slow_epoch;
} plan;

struct recorder {
    struct trace_writer *writer;
    struct job_threads job;
    int64_t first_rank, end_rank, now_ns, monitored_ns, processes;
    int64_t first_workers[MOST_RANKS]; /* the ids of this epoch's */
    uint32_t *ids, *numbers;           /* of files; an id plus one by number, and the reverse */
    uint32_t file_count;
    char path[64];
};

#define ADD(constant, member, ...) \
    trace_writer_add_record(recorder->writer, \
                            &(struct record){RECORD_##constant, .member = {__VA_ARGS__}})
#define ORIGIN(time_ns, pid) ((struct record_origin){time_ns, pid, pid, rank})

/* No real process has such a pid. */
static int64_t pid_of(int64_t process)
{
    return (1 << 23) + process;
}

static const char *find_path(void *context, uint32_t id)
{
    struct recorder *recorder = context;
    uint32_t number = recorder->numbers[id];
    snprintf(recorder->path, sizeof recorder->path, "/data/train/n%04u/%08u.JPEG", number % 1000,
             number);
    return recorder->path;
}

static int64_t wait_of(int64_t rank, int64_t step)
{
    struct random random = {(uint64_t)(step * MOST_RANKS + rank)};
    int64_t most_ms = step / plan.epoch_steps >= plan.first_slow_epoch ? 600 : 100;
    return (1 +
            (random_below(&random, 4) ? 0 : (int64_t)random_below(&random, (uint64_t)most_ms))) *
           NS_PER_MS;
}

static int64_t add_process(struct recorder *recorder, int64_t parent_pid, int64_t rank)
{
    int64_t id = recorder->processes++;
    ADD(PROCESS, process, id, pid_of(id), parent_pid, rank, plan.ranks, "python");
    ADD(THREAD, thread, id, id, pid_of(id));
    return id;
}

static void read_batch(struct recorder *recorder, int64_t rank, int64_t step, int64_t worker,
                       int64_t start_ns)
{
    static const uint8_t CALLS[] = {CALL_OPEN, CALL_READ, CALL_CLOSE};
    struct operation calls[BATCH * COUNT_OF(CALLS)], *call = calls;
    int64_t epoch = step / plan.epoch_steps;
    struct random random = {(uint64_t)epoch};
    uint64_t stride = STRIDE + (uint64_t)epoch % 2 * 30, shift = random_next(&random) >> 32;
    for (int64_t i = 0; i < BATCH; i++) {
        uint64_t place = (uint64_t)((step % plan.epoch_steps * plan.ranks + rank) * BATCH + i);
        uint64_t number = (place * stride + shift) % (uint64_t)plan.files;
        if (!recorder->ids[number]) {
            recorder->numbers[recorder->file_count] = (uint32_t)number;
            recorder->ids[number] = ++recorder->file_count;
            ADD(FILE, file, recorder->file_count - 1, FILE_USED | FILE_READ | FILE_STORAGE_KNOWN,
                FILE_BYTES, find_path(recorder, recorder->file_count - 1));
        }
        for (size_t j = 0; j < COUNT_OF(CALLS); j++, call++) {
            bool reads = CALLS[j] == CALL_READ;
            *call = (struct operation){
                .start_ns = start_ns,
                .end_ns = start_ns + 2000 + (int64_t)random_below(&random, 60) * 100,
                .offset = reads ? 0 : NO_OFFSET,
                .bytes_asked = reads ? FILE_BYTES : 0,
                .result = reads ? FILE_BYTES : 0,
                .fingerprint = (number + 1) * 0x9e3779b97f4a7c15U,
                .storage_bytes =
                    reads && (!epoch || epoch >= plan.first_slow_epoch) ? FILE_BYTES : 0,
                .thread = (uint32_t)worker,
                .file = recorder->ids[number] - 1,
                .target = NO_FILE,
                .call = CALLS[j],
                .op = CALL_KINDS[CALLS[j]].op,
                .flags = reads ? OPERATION_FINGERPRINTED : 0,
            };
            start_ns = call->end_ns;
        }
    }
    trace_writer_add_operations(recorder->writer, calls, COUNT_OF(calls));
}

static void add_sample(struct recorder *recorder, struct record_origin origin, int64_t stack,
                       int64_t interval_ns)
{
    ADD(STACK_SAMPLE, stack_sample, origin, origin.tid, stack, .interval_ns = interval_ns,
        .cpu_ns = interval_ns, .activity = stack == READ ? ACTIVITY_FILE : ACTIVITY_RUNNING,
        .thread_cpu_ns = interval_ns, .runs = 1, .callee = "");
}

static void take_step(struct recorder *recorder, int64_t rank, int64_t step, int64_t step_ns)
{
    int64_t asked_ns = recorder->now_ns, wait_ns = wait_of(rank, step), had_ns = asked_ns + wait_ns;
    int64_t turn = step % plan.epoch_steps, number = turn / plan.workers;
    int64_t worker = recorder->first_workers[rank] + turn % plan.workers;
    int64_t pid = pid_of(rank - recorder->first_rank);
    read_batch(recorder, rank, step, worker, asked_ns);
    add_sample(recorder, ORIGIN(had_ns - wait_ns / 2, pid_of(worker)),
               step / plan.workers % 4 ? AUGMENT : READ, wait_ns);
    ADD(MADE_BATCH, made_batch, ORIGIN(had_ns, pid_of(worker)), wait_ns, number);
    ADD(RECEIVED_BATCH, received_batch, ORIGIN(had_ns, pid), pid_of(worker), number);
    ADD(BATCH, batch, ORIGIN(asked_ns, pid), 1, had_ns, wait_ns);
    add_sample(recorder, ORIGIN(had_ns + COMPUTE_NS / 2, pid), LOOP, step_ns);
    ADD(UPDATE, update, ORIGIN(asked_ns + step_ns, pid), 1, 1);
}

static void mark_pass(struct recorder *recorder, int64_t rank, bool begins)
{
    int64_t pid = pid_of(rank - recorder->first_rank), now_ns = recorder->now_ns;
    for (int64_t i = 0; i < plan.workers; i++) {
        if (begins) {
            int64_t id = add_process(recorder, pid, rank);
            recorder->first_workers[rank] = id - i;
            ADD(WORKER_START, worker_start, ORIGIN(now_ns, pid), pid_of(id), i);
        } else {
            job_threads_process(&recorder->job, pid_of(recorder->first_workers[rank] + i))
                ->ending.time_ns = now_ns;
        }
    }
    ADD(MARK, mark, begins ? MARK_PASS_BEGIN : MARK_PASS_END, now_ns, now_ns, pid, pid, rank, 1,
        PASS_RAN_OUT, "", "");
}

static void monitor(struct recorder *recorder, int64_t rank)
{
    int64_t now_ns = recorder->now_ns, interval_ns = now_ns - recorder->monitored_ns;
    for (int64_t i = -1; i < plan.workers; i++) {
        int64_t pid =
            pid_of(i < 0 ? rank - recorder->first_rank : recorder->first_workers[rank] + i);
        ADD(SAMPLE, sample, METRIC_PROCESS_CPU_NS, now_ns, interval_ns, pid, interval_ns / 2, "");
        ADD(SAMPLE, sample, METRIC_PROCESS_RESIDENT_BYTES, now_ns, interval_ns, pid, 1 << 30, "");
        ADD(SAMPLE, sample, METRIC_PROCESS_HEAP_BYTES, now_ns, interval_ns, pid, 1 << 29, "");
        ADD(SAMPLE, sample, METRIC_PROCESS_RUN_DELAY_NS, now_ns, interval_ns, pid, 1000, "");
    }
}

static void describe(struct recorder *recorder)
{
    static const char *const FUNCTIONS[] = {[LOOP] = "train", "augment", "read"};
    ADD(SETTING, setting, "host", "example-host");
    for (int64_t rank = recorder->first_rank; rank < recorder->end_rank; rank++) {
        int64_t pid = pid_of(add_process(recorder, 1, rank));
        ADD(LOADER, loader, ORIGIN(0, pid), 1, LOADER_TRAINS, ACCESS_INDEXED, .batch_size = BATCH,
            .world_size = plan.ranks, .prefetch = 2, .shuffles = 1, .framework = "example",
            .site = "/srv/job/train.py:1", .sampler = "", .other_role = "");
        ADD(WORKERS, workers, ORIGIN(0, pid), 1, WORKERS_TAKE_TURNS, plan.workers, 1,
            .start_method = "fork");
    }
    const struct record_origin origin = {0, pid_of(0), pid_of(0), recorder->first_rank};
    for (int64_t id = LOOP; id <= READ; id++) {
        ADD(FRAME, frame, origin, id, OWNER_JOB, 10 * id, .file = "/srv/job/train.py",
            .function = FUNCTIONS[id], .module = "__main__", .names = "", .callee = "");
        ADD(STACK, stack, origin, id, id);
    }
}

static void see_record(void *job, const struct record *record)
{
    job_threads_take(job, record);
}

static void see_calls(void *job, const struct operation *calls, size_t count)
{
    job_threads_take_calls(job, calls, count);
}

static void train(struct recorder *recorder, struct status_maker *maker, struct buffer *status,
                  bool prints)
{
    struct buffer scratch = {0};
    int64_t wait_ns = 0, cost_ns = 0;
    for (int64_t step = 0; step < plan.steps; step++) {
        int64_t longest_ns = 0, before_ns = recorder->now_ns;
        for (int64_t rank = 0; rank < plan.ranks; rank++) {
            longest_ns = MAX(longest_ns, wait_of(rank, step));
            wait_ns += wait_of(rank, step) / plan.ranks;
        }
        cost_ns += longest_ns;
        for (int64_t rank = recorder->first_rank; rank < recorder->end_rank; rank++) {
            if (step % plan.epoch_steps == 0)
                mark_pass(recorder, rank, true);
            take_step(recorder, rank, step, longest_ns + COMPUTE_NS);
        }
        recorder->now_ns += longest_ns + COMPUTE_NS;
        bool monitors = recorder->now_ns - recorder->monitored_ns >= MONITOR_NS;
        for (int64_t rank = recorder->first_rank; rank < recorder->end_rank; rank++) {
            if (monitors)
                monitor(recorder, rank);
            if ((step + 1) % plan.epoch_steps == 0)
                mark_pass(recorder, rank, false);
        }
        recorder->monitored_ns = monitors ? recorder->now_ns : recorder->monitored_ns;
        trace_writer_advance(recorder->writer, ++recorder->now_ns);
        if (before_ns / STATUS_NS != recorder->now_ns / STATUS_NS) {
            job_threads_prune(&recorder->job, recorder->now_ns, NULL);
            status_make(maker, recorder->now_ns, false, status);
        }
        if (prints && (step + 1) * MEMORY_POINTS % plan.steps < MEMORY_POINTS)
            printf("%s%" PRId64,
                   (step + 1) * MEMORY_POINTS < 2 * plan.steps ? "{\"memory\": [" : ", ",
                   process_read_memory(getpid(), &scratch).resident_bytes);
    }
    if (prints)
        printf("], \"wait_seconds\": %f, \"cost_seconds\": %f, \"seconds\": %f, "
               "\"first_slow_epoch\": %" PRId64 "}\n",
               seconds_from_ns(wait_ns), seconds_from_ns(cost_ns),
               seconds_from_ns(recorder->now_ns - START_NS), plan.first_slow_epoch + 1);
    buffer_free(&scratch);
}

/* A recorder that is killed leaves its side files, and nothing else that it had in memory. */
static bool end(struct recorder *recorder, const char *path, const struct buffer *status)
{
    struct error error;
    struct buffer tail = {0};
    char name[PATH_JOINED_MAX];
    bool ok = true;
    if (plan.is_killed) {
        trace_writer_flush(recorder->writer);
        trace_writer_make_tail(recorder->writer, &tail);
        side_file_name(path, SIDE_TAIL, name);
        ok = file_replace(name, tail.bytes, tail.size, &error) &&
             side_file_write(path, SIDE_STATUS, status, true);
        buffer_free(&tail);
    }
    trace_writer_end_with(recorder->writer, status);
    struct stat before;
    ok = ok && stat(path, &before) == 0;
    return trace_writer_close(recorder->writer,
                              &(struct end_record){recorder->now_ns, 0, NOT_KNOWN}, &error) &&
           ok && (!plan.is_killed || truncate(path, before.st_size) == 0);
}

static bool record(int64_t number)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/rank%d.feed", plan.directory, (int)number);
    struct error error;
    const struct file_header header = {
        .recorder_id = (uint64_t)number + 1, .job_id = 1, .origin_unix_ns = 1};
    struct recorder recorder = {
        trace_writer_open(open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600), header,
                          plan.max_bytes, &error),
        .first_rank = number * plan.ranks / plan.recorders,
        .end_rank = (number + 1) * plan.ranks / plan.recorders,
        .now_ns = START_NS,
        .ids = calloc((size_t)plan.files, 2 * sizeof(uint32_t)),
    };
    struct job_sums *sums = job_sums_new((struct path_finder){find_path, &recorder});
    if (!recorder.writer || !recorder.ids || !sums)
        abort();
    recorder.numbers = recorder.ids + plan.files;
    recorder.job.sums = sums;
    sums->saw_record = see_record;
    sums->saw_operations = see_calls;
    sums->context = &recorder.job;
    trace_writer_summarise(recorder.writer, &sums->summariser, plan.recorders);
    struct status_maker maker = {&recorder.job, &(struct health){0}, "example-host", number};
    struct buffer status = {0};
    describe(&recorder);
    train(&recorder, &maker, &status, number == 0);
    maker.next_loop_ns = maker.next_accounts_ns = 0;
    status_make(&maker, recorder.now_ns, !plan.is_killed, &status);
    bool ok = end(&recorder, path, &status);
    buffer_free(&status);
    status_maker_free(&maker);
    job_threads_free(&recorder.job);
    job_sums_free(sums);
    free(recorder.ids);
    return ok;
}

int main(int count, char **words)
{
    if (count != 8 && count != 9)
        return 2;
    int64_t *numbers[] = {&plan.ranks, &plan.recorders, &plan.workers, &plan.files, &plan.steps};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        *numbers[i] = MAX(strtoll(words[2 + i], NULL, 10), 1);
    plan.directory = words[1];
    plan.max_bytes = strtoull(words[7], NULL, 10);
    plan.is_killed = count == 9;
    plan.epoch_steps = MAX(plan.files / plan.ranks / BATCH, 1);
    plan.first_slow_epoch = plan.steps / plan.epoch_steps * 2 / 3;
    bool ok = plan.ranks <= MOST_RANKS;
    for (int64_t number = 0; ok && number < plan.recorders; number++)
        ok = record(number);
    return !ok;
}
