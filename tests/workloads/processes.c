/* The ways to start and to end a process or a thread. */
#include "workload.h"

#include <spawn.h>
#include <sys/syscall.h>

void run_read_once(long number)
{
    char byte;
    CHECK(pread(open_input(), &byte, 1, number) == 1);
    expect("pread", "input", number, 1);
}

static long raw_fork(void)
{
    return syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
}

void run_children(long number)
{
    (void)number;
    /* Parent and child share one position. */
    for (int way = 0; way < 2; way++) {
        int in = open_input();
        read_at_position(in, 0, 10);
        pid_t child = way ? (pid_t)raw_fork() : fork();
        if (child == 0) {
            read_at_position(in, 10, 20);
            _exit(0);
        }
        wait_for(child, 0);
        read_at_position(in, 30, 5);
    }

    int in = open_input();
    posix_spawn_file_actions_t actions;
    CHECK(posix_spawn_file_actions_init(&actions) == 0);
    CHECK(posix_spawn_file_actions_adddup2(&actions, in, STDIN_FILENO) == 0);
    read_at_position(in, 0, 7);
    pid_t child;
    char *words[] = {own_path, "inherited", "7", NULL};
    CHECK(posix_spawn(&child, own_path, &actions, NULL, words, environ) == 0);
    wait_for(child, 0);
    read_at_position(in, 107, 1);
}

/* As Python starts a worker. What the child does to its descriptors must not touch the parent's. */
void run_vfork_child(long number)
{
    (void)number;
    int in = open_input();
    int text = open("text", O_RDONLY);
    read_at_position(in, 0, 10);
    pid_t child = vfork();
    if (child == 0) {
        read_at_position(in, 10, 10);
        CHECK(dup2(in, text) == text && dup2(in, STDIN_FILENO) == STDIN_FILENO);
        read_at_position(text, 20, 10);
        CHECK(close_range(3, ~0U, 0) == 0 && open("input", O_RDONLY) == in);
        execl("/absent", "absent", NULL);
        execl(own_path, own_path, "inherited", "30", NULL);
        _exit(98);
    }
    wait_for(child, 0);
    read_at_position(in, 130, 10);
    char bytes[6];
    CHECK(read(text, bytes, sizeof bytes) == sizeof bytes);
    expect("read", "text", 0, sizeof bytes);
}

static void exec_by(int way, char **words)
{
    char *nothing[] = {NULL};
    char *other_preload[] = {"LD_PRELOAD=libm.so.6", NULL};
    if (way == 0)
        execve(own_path, words, nothing);
    else if (way == 1)
        execve(own_path, words, other_preload);
    else if (way == 2)
        execle(own_path, words[0], words[1], words[2], NULL, nothing);
    else if (way == 3)
        execvpe(own_path, words, nothing);
    else if (way == 4)
        fexecve(open(own_path, O_RDONLY), words, nothing);
    else if (way == 5)
        execv(own_path, words);
    else if (way == 6)
        execvp(own_path, words);
    else
        execlp(own_path, words[0], words[1], words[2], NULL);
    _exit(98);
}

void run_cleared_environment(long number)
{
    (void)number;
    char *words[] = {own_path, "read_once", "5", NULL};
    CHECK(clearenv() == 0);
    for (int way = 0; way < 8; way++) {
        pid_t child = fork();
        if (child == 0)
            exec_by(way, words);
        wait_for(child, 0);
    }
    pid_t child;
    CHECK(posix_spawnp(&child, own_path, NULL, NULL, words, NULL) == 0);
    wait_for(child, 0);
    char command[4096];
    snprintf(command, sizeof command, "'%s' read_once 6; exit 3", own_path);
    CHECK(system(command) == W_EXITCODE(3, 0));
    CHECK(pclose(popen(command, "w")) == W_EXITCODE(3, 0));
}

static void exit_at_once(int number)
{
    (void)number;
    _exit(0);
}

/* Each child has some whole buffers and one that is partly filled when it dies. */
void run_deaths(long number)
{
    (void)number;
    const int signals[] = {0, SIGTERM, SIGKILL, SIGSEGV, SIGUSR1};
    CHECK(signal(SIGUSR1, exit_at_once) != SIG_ERR);
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
        pid_t child = fork();
        if (child == 0) {
            int in = open_input();
            for (long offset = 0; offset < 1200; offset++)
                read_at_position(in, offset, 1);
            raise(signals[i]);
            _exit(0);
        }
        int status;
        CHECK(waitpid(child, &status, 0) == child);
        CHECK(signals[i] == SIGUSR1 ? status == 0 : WTERMSIG(status) == signals[i]);
    }
}

static int shared_input;
static pthread_barrier_t barrier;

static void *read_own_byte(void *index)
{
    char byte;
    CHECK(pread(shared_input, &byte, 1, (long)index) == 1);
    expect("pread", "input", (long)index, 1);
    return NULL;
}

void run_short_threads(long number)
{
    shared_input = open_input();
    for (long i = 0; i < number; i += 4)
        run_threads(4, read_own_byte);
}

static void *read_and_stay(void *index)
{
    read_own_byte(index);
    pthread_barrier_wait(&barrier);
    return NULL;
}

void run_live_threads(long number)
{
    shared_input = open_input();
    CHECK(pthread_barrier_init(&barrier, NULL, (unsigned)number) == 0);
    run_threads(number, read_and_stay);
}
