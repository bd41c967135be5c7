#include "formats/lmdb_entries.h"

#include "base/array.h"
#include "base/file.h"
#include "base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <lmdb.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PIPE_BYTES = 1 << 20, KEY_LIMIT_BYTES = 4096, DATABASE_RECORD_BYTES = 48 };

/* Its key and its value follow. The key of FRAME_FAILED is the message. */
struct frame {
    enum { FRAME_ENTRY, FRAME_END, FRAME_FAILED } kind;
    uint32_t key_bytes;
    uint64_t value_bytes;
};

/* The child uses no stdio stream, whose locks another thread may have held at the fork. glibc's
 * malloc is safe there. AddressSanitizer's is not, so under it LMDB needs --threads=1. */
struct sender {
    int pipe;
    bool sends_values;
    MDB_txn *transaction;
    struct buffer pending;
};

static void flush(struct sender *sender)
{
    if (sender->pending.failed ||
        !file_write_all(sender->pipe, sender->pending.bytes, sender->pending.size))
        _exit(1);
    sender->pending.size = 0;
}

static _Noreturn void send_end(struct sender *sender, const char *failure)
{
    struct frame frame = {failure ? FRAME_FAILED : FRAME_END,
                          failure ? (uint32_t)strlen(failure) : 0};
    buffer_put(&sender->pending, &frame, sizeof frame);
    buffer_put(&sender->pending, failure ? failure : "", frame.key_bytes);
    flush(sender);
    _exit(0);
}

static void check(struct sender *sender, int code)
{
    if (code != MDB_SUCCESS)
        send_end(sender, mdb_strerror(code));
}

static void send_entry(struct sender *sender, const char *prefix, MDB_val key, MDB_val value)
{
    if (strlen(prefix) + key.mv_size > KEY_LIMIT_BYTES)
        check(sender, MDB_BAD_VALSIZE);
    if (sender->sends_values && value.mv_size > SAMPLE_LIMIT_BYTES)
        send_end(sender, "a value is larger than the limit of 1 GiB");
    struct frame frame = {FRAME_ENTRY, (uint32_t)(strlen(prefix) + key.mv_size), value.mv_size};
    buffer_put(&sender->pending, &frame, sizeof frame);
    buffer_put(&sender->pending, prefix, strlen(prefix));
    buffer_put(&sender->pending, key.mv_data, key.mv_size);
    if (sender->sends_values)
        buffer_put(&sender->pending, value.mv_data, value.mv_size);
    if (sender->pending.size >= PIPE_BYTES / 4)
        flush(sender);
}

static void send_database(struct sender *sender, MDB_dbi database, const char *prefix);

/* A named database is an entry of the main one, and only opening it tells it from data. */
static bool send_if_database(struct sender *sender, MDB_val key, MDB_val value)
{
    char name[KEY_LIMIT_BYTES];
    MDB_dbi database;
    if (value.mv_size != DATABASE_RECORD_BYTES || key.mv_size + 2 > sizeof name ||
        memchr(key.mv_data, '\0', key.mv_size))
        return false;
    *(char *)mempcpy(name, key.mv_data, key.mv_size) = '\0';
    if (mdb_dbi_open(sender->transaction, name, 0, &database) != MDB_SUCCESS)
        return false;
    memcpy(name + key.mv_size, "/", 2);
    send_database(sender, database, name);
    mdb_dbi_close(mdb_txn_env(sender->transaction), database);
    return true;
}

static void send_database(struct sender *sender, MDB_dbi database, const char *prefix)
{
    MDB_stat status;
    MDB_cursor *cursor;
    check(sender, mdb_stat(sender->transaction, database, &status));
    check(sender, mdb_cursor_open(sender->transaction, database, &cursor));
    size_t count = 0;
    int code;
    for (MDB_val key, value;
         (code = mdb_cursor_get(cursor, &key, &value, MDB_NEXT)) == MDB_SUCCESS &&
         count++ < status.ms_entries;)
        if (*prefix || !send_if_database(sender, key, value))
            send_entry(sender, prefix, key, value);
    if (code != MDB_NOTFOUND)
        check(sender, code);
    if (count != status.ms_entries)
        send_end(sender, "its pages do not hold as many entries as its header says");
    mdb_cursor_close(cursor);
}

static void on_assertion(MDB_env *environment, const char *message)
{
    send_end(mdb_env_get_userctx(environment), message);
}

static _Noreturn void run_child(const char *path, struct sender sender)
{
    static const int FAULTS[] = {SIGSEGV, SIGBUS, SIGFPE, SIGABRT};
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    for (size_t i = 0; i < COUNT_OF(FAULTS); i++)
        signal(FAULTS[i], SIG_DFL);
    MDB_env *environment;
    MDB_dbi database;
    check(&sender, mdb_env_create(&environment));
    mdb_env_set_userctx(environment, &sender);
    mdb_env_set_assert(environment, on_assertion);
    mdb_env_set_maxdbs(environment, 1);
    /* Writers often ask for a terabyte. liblmdb raises this to what the file uses. */
    mdb_env_set_mapsize(environment, MIB);
    check(&sender, mdb_env_open(environment, path, MDB_RDONLY | MDB_NOSUBDIR | MDB_NOLOCK, 0));
    check(&sender, mdb_txn_begin(environment, NULL, MDB_RDONLY, &sender.transaction));
    check(&sender, mdb_dbi_open(sender.transaction, NULL, 0, &database));
    send_database(&sender, database, "");
    send_end(&sender, NULL);
}

bool lmdb_entries_open(struct lmdb_entries *entries, const char *path, bool wants_values,
                       struct buffer *scratch, struct error *error)
{
    *entries = (struct lmdb_entries){path, .has_values = wants_values, .scratch = scratch};
    /* A child of another thread must not get this pipe's end, or a crash would go unnoticed. */
    static pthread_mutex_t fork_lock = PTHREAD_MUTEX_INITIALIZER;
    int ends[2];
    pthread_mutex_lock(&fork_lock);
    bool has_pipe = pipe2(ends, O_CLOEXEC) == 0;
    entries->child = has_pipe ? fork() : -1;
    if (entries->child == 0)
        run_child(path, (struct sender){ends[1], wants_values});
    int code = errno;
    if (has_pipe)
        close(ends[1]);
    pthread_mutex_unlock(&fork_lock);
    if (entries->child > 0 && (entries->pipe = fdopen(ends[0], "r"))) {
        fcntl(ends[0], F_SETPIPE_SZ, PIPE_BYTES);
        return true;
    }
    if (has_pipe)
        close(ends[0]);
    return error_system(error, code, "cannot start a process to read %s", path);
}

static int end_child(struct lmdb_entries *entries)
{
    int status = 0;
    if (entries->child > 0) {
        kill(entries->child, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(entries->child, &status, 0));
    }
    entries->child = 0;
    return status;
}

static enum read_status explain_end(struct lmdb_entries *entries, struct error *error)
{
    int status = end_child(entries), number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    if (number == SIGBUS)
        return read_failure(error_set(
            error, "%s is cut off or damaged: it points to a page past its end", entries->path));
    return read_failure(
        error_set(error, "%s %s: liblmdb stopped on it (%s)", entries->path,
                  number == SIGKILL || number == 0 ? "cannot be read" : "is damaged",
                  number ? strsignal(number) : "out of memory"));
}

enum read_status lmdb_entries_next(struct lmdb_entries *entries, struct lmdb_entry *entry,
                                   struct error *error)
{
    struct frame frame;
    if (fread(&frame, sizeof frame, 1, entries->pipe) != 1)
        return explain_end(entries, error);
    if (frame.kind == FRAME_END)
        return READ_END;
    size_t value_bytes = entries->has_values ? frame.value_bytes : 0,
           size = frame.key_bytes + value_bytes;
    entries->scratch->size = 0;
    uint8_t *bytes = buffer_grow(entries->scratch, size);
    if (!bytes)
        return read_failure(error_no_memory(error));
    if (fread(bytes, 1, size, entries->pipe) != size)
        return explain_end(entries, error);
    if (frame.kind == FRAME_FAILED)
        return read_failure(error_set(error, "%s cannot be read as LMDB: %.*s", entries->path,
                                      (int)frame.key_bytes, (const char *)bytes));
    *entry = (struct lmdb_entry){
        {bytes, frame.key_bytes}, frame.value_bytes, {bytes + frame.key_bytes, value_bytes}};
    return READ_ITEM;
}

void lmdb_entries_close(struct lmdb_entries *entries)
{
    end_child(entries);
    if (entries->pipe)
        fclose(entries->pipe);
}
