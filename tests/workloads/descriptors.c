/* Every form of call on a descriptor or a path. */
#include "workload.h"

#include <dirent.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>

static char bytes[1 << 19];
static const struct iovec PIECES[] = {{bytes + 5000, 300}, {bytes, 0}, {bytes + 100, 700}};

#define MOVES(result, call, name, offset, size) \
    (CHECK((result) == (size)), expect(call, name, offset, size))

static void reads(int in)
{
    MOVES(read(in, bytes, 10), "read", "input", 0, 10);
    MOVES(LIBC(ssize_t, __read_chk, int, void *, size_t, size_t)(in, bytes, 20, 99), "read",
          "input", 10, 20);
    MOVES(pread(in, bytes, sizeof bytes, 7), "pread", "input", 7, sizeof bytes);
    MOVES(pread64(in, bytes, 300, (1 << 20) - 100), "pread", "input", (1 << 20) - 100, 100);
    MOVES(pread(in, bytes, 300, 5L << 32), "pread", "input", 5L << 32, 0);
    MOVES(LIBC(ssize_t, __pread_chk, int, void *, size_t, off_t, size_t)(in, bytes, 5, 55, 99),
          "pread", "input", 55, 5);
    MOVES(LIBC(ssize_t, __pread64_chk, int, void *, size_t, off_t, size_t)(in, bytes, 6, 66, 99),
          "pread", "input", 66, 6);
    MOVES(readv(in, PIECES, 3), "readv", "input", 30, 1000);
    MOVES(preadv(in, PIECES, 3, 1), "preadv", "input", 1, 1000);
    MOVES(preadv64(in, PIECES, 3, (1 << 20) - 400), "preadv", "input", (1 << 20) - 400, 400);
    MOVES(preadv2(in, PIECES, 3, 3, 0), "preadv", "input", 3, 1000);
    MOVES(preadv64v2(in, PIECES, 3, -1, 0), "preadv", "input", 1030, 1000);
    CHECK(lseek(in, 5000, SEEK_CUR) == 7030);
    expect("lseek", "input", 7030, 0);
    read_at_position(in, 7030, 1);
    CHECK(lseek64(in, -9, SEEK_END) > 0 && lseek(in, -1, SEEK_SET) < 0);
    MOVES(read(in, bytes, 99), "read", "input", (1 << 20) - 9, 9);
}

void run_transfers(long number)
{
    (void)number;
    reads(open_input());
    int out = create("output");
    MOVES(write(out, bytes, 100), "write", "output", 0, 100);
    MOVES(writev(out, PIECES, 3), "writev", "output", 100, 1000);
    MOVES(pwritev2(out, PIECES, 3, -1, 0), "pwritev", "output", 1100, 1000);
    MOVES(dprintf(out, "%d apples", 12), "dprintf", "output", 2100, 9);
    MOVES(pwrite(out, bytes + 1, 50, 3000), "pwrite", "output", 3000, 50);
    MOVES(pwrite64(out, bytes + 2, 50, 4000), "pwrite", "output", 4000, 50);
    MOVES(pwritev(out, PIECES, 3, 5000), "pwritev", "output", 5000, 1000);
    MOVES(pwritev64(out, PIECES, 3, 6000), "pwritev", "output", 6000, 1000);
    MOVES(pwritev64v2(out, PIECES, 3, 0, RWF_APPEND), "pwritev", "output", 7000, 1000);
}

static void copied(long result, const char *call, long from, long to)
{
    CHECK(result == 100);
    expect(call, "input", from, result);
    expect(call, "output", to, result);
}

void run_copies(long number)
{
    (void)number;
    int in = open_input();
    int out = create("output");
    off_t from = 5000;
    off_t to = 9000;
    copied(sendfile(out, in, NULL, 100), "sendfile", 0, 0);
    copied(sendfile64(out, in, &from, 100), "sendfile", 5000, 100);
    copied(copy_file_range(in, NULL, out, NULL, 100, 0), "copy_file_range", 100, 200);
    copied(copy_file_range(in, &from, out, &to, 100, 0), "copy_file_range", 5100, 9000);
    int ends[2];
    CHECK(pipe(ends) == 0 && splice(in, NULL, ends[1], NULL, 100, 0) == 100);
    copied(splice(ends[0], NULL, out, NULL, 100, 0), "splice", 200, 300);
    read_at_position(in, 300, 10);
}

static void opened(int descriptor, const char *name)
{
    CHECK(descriptor >= 0 && close(descriptor) == 0);
    expect("open", name, -1, descriptor);
    expect("close", name, -1, 0);
}

#define DOES(result, call, name) (CHECK((result) == 0), expect(call, name, -1, 0))

static void opens(int here)
{
    opened(open64("./input", O_RDONLY), "input");
    opened(LIBC(int, __open_2, const char *, int)("input", O_RDONLY), "input");
    opened(LIBC(int, __open64_2, const char *, int)("folder/../input", O_RDONLY), "input");
    opened(openat(here, "input", O_RDONLY), "input");
    opened(openat64(AT_FDCWD, "input", O_RDONLY), "input");
    opened(LIBC(int, __openat_2, int, const char *, int)(here, "input", O_RDONLY), "input");
    opened(LIBC(int, __openat64_2, int, const char *, int)(here, "input", O_RDONLY), "input");
    opened(creat("folder/a", 0640), "folder/a");
    opened(creat64("folder/b", 0600), "folder/b");
    char name[] = "made-XXXXXX";
    opened(mkstemp(name), name);
    CHECK(open("absent", O_RDONLY) < 0);
    expect("open", "absent", -1, -ENOENT);
}

static void statuses(int here, int in)
{
#ifdef __x86_64__
    const int version = 1;
#else
    const int version = 0;
#endif
    struct stat status;
    struct statx extended;
    DOES(stat("folder/a", &status), "stat", "folder/a");
    CHECK((status.st_mode & 0700) == 0600);
    DOES(lstat("input", &status), "stat", "input");
    DOES(fstatat(here, "input", &status, 0), "stat", "input");
    DOES(fstatat(in, "", &status, AT_EMPTY_PATH), "stat", "input");
    DOES(statx(here, "input", 0, STATX_SIZE, &extended), "stat", "input");
    DOES(fstat(in, &status), "fstat", "input");
    DOES(LIBC(int, __xstat64, int, const char *, void *)(version, "input", &status), "stat",
         "input");
    DOES(LIBC(int, __lxstat, int, const char *, void *)(version, "input", &status), "stat",
         "input");
    DOES(LIBC(int, __fxstat64, int, int, void *)(version, in, &status), "fstat", "input");
    DOES(LIBC(int, __fxstatat64, int, int, const char *, void *, int)(version, here, "input",
                                                                      &status, 0),
         "stat", "input");
    CHECK(status.st_size == 1 << 20);
    DOES(access("input", R_OK), "access", "input");
}

void run_metadata(long number)
{
    (void)number;
    CHECK(mkdir("folder", 0700) == 0);
    int here = open(".", O_RDONLY | O_DIRECTORY);
    int in = open_input();
    opens(here);
    statuses(here, in);

    DIR *folder = opendir("folder");
    expect("opendir", "folder", -1, dirfd(folder));
    while (readdir(folder))
        continue;
    expect("readdir", "folder", -1, 4);
    DOES(closedir(folder), "close", "folder");
    struct dirent **entries;
    CHECK(scandir("folder", &entries, NULL, NULL) == 4);
    expect("scandir", "folder", -1, 4);
    CHECK(getdents64(open("folder", O_RDONLY), bytes, 4096) > 0);
    expect("getdents", "folder", -1, 4);

    int out = create("output");
    DOES(fsync(out), "fsync", "output");
    DOES(fdatasync(out), "fdatasync", "output");
    DOES(rename("output", "folder/c"), "rename", "output");
    DOES(renameat(here, "folder/c", here, "d"), "rename", "folder/c");
    DOES(unlink("d"), "unlink", "d");
    DOES(unlinkat(here, "folder/a", 0), "unlink", "folder/a");
    CHECK(mmap(NULL, 8192, PROT_READ, MAP_SHARED, in, 4096) != MAP_FAILED);
    expect("mmap", "input", 4096, 0);
    CHECK(posix_fadvise(in, 100, 200, POSIX_FADV_WILLNEED) == 0);
    expect("fadvise", "input", 100, 0);
}

void run_duplicates(long number)
{
    (void)number;
    struct rlimit limit;
    CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    limit.rlim_cur = limit.rlim_max;
    CHECK(setrlimit(RLIMIT_NOFILE, &limit) == 0);
    int in = open_input();
    read_at_position(in, 0, 10);
    int other = open("text", O_RDONLY);
    int copies[] = {dup(in),
                    dup2(in, other),
                    dup3(in, 50, O_CLOEXEC),
                    fcntl(in, F_DUPFD_CLOEXEC, 0),
                    fcntl64(in, F_DUPFD, limit.rlim_cur > 1600 ? 1500 : 500),
                    in};
    for (long i = 0; i < 6; i++)
        read_at_position(copies[i], 10 + 10 * i, 10);

    /* As NumPy does it. */
    FILE *stream = fdopen(copies[3], "rb");
    MOVES(fread(bytes, 1, 50000, stream), "fread", "input", 70, 50000);
    CHECK(fclose(stream) == 0 && lseek(in, 123, SEEK_SET) == 123);
    read_at_position(copies[0], 123, 10);

    /* A pipe takes the number of a file, and the file then that of a pipe. */
    int ends[2];
    CHECK(close(in) == 0 && pipe(ends) == 0 && ends[0] == in);
    CHECK(write(ends[1], "x", 1) == 1 && read(ends[0], bytes, 1) == 1);
    CHECK(dup2(copies[0], ends[0]) == ends[0]);
    read_at_position(ends[0], 133, 10);
}

void run_appends(long number)
{
    (void)number;
    int plain = create("output");
    int appending = open("output", O_WRONLY | O_APPEND);
    MOVES(write(plain, "0123456789", 10), "write", "output", 0, 10);
    MOVES(write(appending, "abc", 3), "write", "output", 10, 3);
    MOVES(pwrite(appending, "defg", 4, 0), "pwrite", "output", 13, 4);
    CHECK(fcntl(plain, F_SETFL, O_APPEND) == 0);
    MOVES(write(plain, "hi", 2), "write", "output", 17, 2);
    FILE *stream = fopen("output", "a");
    MOVES(write(appending, "j", 1), "write", "output", 19, 1);
    MOVES(fwrite("klm", 1, 3, stream), "fwrite", "output", 20, 3);
    MOVES(fwrite("no", 1, 2, stream), "fwrite", "output", 23, 2);
    CHECK(fclose(stream) == 0);
}

void run_system_calls(long number)
{
    (void)number;
    int in = (int)syscall(SYS_openat, AT_FDCWD, "input", O_RDONLY);
    expect("open", "input", -1, in);
    MOVES(syscall(SYS_read, in, bytes, 10), "read", "input", 0, 10);
    MOVES(syscall(SYS_pread64, in, bytes, 20, 500), "pread", "input", 500, 20);
    CHECK(syscall(SYS_lseek, in, 900, SEEK_SET) == 900);
    MOVES(syscall(SYS_readv, in, PIECES, 3), "readv", "input", 900, 1000);
    int out = create("output");
    MOVES(syscall(SYS_write, out, bytes, 100), "write", "output", 0, 100);
    copied(syscall(SYS_copy_file_range, in, NULL, out, NULL, 100, 0), "copy_file_range", 1900, 100);
    /* The sixth argument is the offset. */
    const char *mapped = (char *)syscall(SYS_mmap, NULL, 4096, PROT_READ, MAP_SHARED, in, 8192);
    MOVES(pread(in, bytes, 4096, 8192), "pread", "input", 8192, 4096);
    CHECK(mapped != MAP_FAILED && memcmp(mapped, bytes, 4096) == 0);
    int ends[2];
    CHECK(syscall(SYS_close, in) == 0 && pipe(ends) == 0 && ends[0] == in);
    CHECK(write(ends[1], "x", 1) == 1 && read(ends[0], bytes, 1) == 1);
}

/* Standard input is "input", at the position `number`. */
void run_inherited(long number)
{
    read_at_position(STDIN_FILENO, number, 100);
}
