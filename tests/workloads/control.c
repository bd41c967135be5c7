/* What a tracer outside the job could disturb or misread. */
#include "workload.h"

#include <sched.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/uio.h>

static void *exec_reader(void *unused)
{
    execl(own_path, own_path, "read_once", "77", NULL);
    return unused;
}

/* The first thread is in a call when another takes its place. */
void run_exec_in_thread(long number)
{
    (void)number;
    int ends[2];
    char byte;
    pthread_t thread;
    CHECK(pipe(ends) == 0 && pthread_create(&thread, NULL, exec_reader, NULL) == 0);
    CHECK(read(ends[0], &byte, 1) < 0 && false);
}

static void *read_after(void *first)
{
    CHECK(pthread_join((pthread_t)first, NULL) == 0);
    read_at_position(open_input(), 0, 10);
    return NULL;
}

void run_first_thread_leaves(long number)
{
    (void)number;
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, read_after, (void *)pthread_self()) == 0);
    pthread_exit(NULL);
}

static void *read_own_descriptor(void *unused)
{
    char bytes[6];
    CHECK(unshare(CLONE_FILES) == 0 && close(3) == 0 && open("text", O_RDONLY) == 3);
    CHECK(read(3, bytes, sizeof bytes) == sizeof bytes);
    expect("read", "text", 0, sizeof bytes);
    return unused;
}

/* One number stands for two files in one process. */
void run_unshared_descriptors(long number)
{
    (void)number;
    CHECK(open_input() == 3);
    run_threads(1, read_own_descriptor);
    read_at_position(3, 0, 10);
}

/* Writes some megabytes in one call, from pieces of odd sizes, and reads them back in one. */
void run_large_buffers(long number)
{
    (void)number;
    enum { PIECES = 5, PIECE_BYTES = 700001, ALL_BYTES = PIECES * PIECE_BYTES };
    static char bytes[ALL_BYTES];
    struct iovec pieces[PIECES];
    CHECK(read(open_input(), bytes, 1 << 20) == 1 << 20);
    expect("read", "input", 0, 1 << 20);
    for (size_t i = 0; i < PIECES; i++)
        pieces[i] = (struct iovec){bytes + i * 1000, PIECE_BYTES};
    int out = create("output");
    CHECK(writev(out, pieces, PIECES) == ALL_BYTES);
    expect("writev", "output", 0, ALL_BYTES);
    CHECK(pread(out, bytes, ALL_BYTES, 1) == ALL_BYTES - 1);
    expect("pread", "output", 1, ALL_BYTES - 1);
}

static int wake_up[2];
static volatile sig_atomic_t alarms;

static void count_alarm(int number)
{
    (void)number;
    if (++alarms == 3)
        CHECK(write(wake_up[1], "x", 1) == 1);
}

static void set_alarms(int flags, long microseconds)
{
    const struct timeval period = {.tv_usec = microseconds};
    CHECK(sigaction(SIGALRM, &(struct sigaction){.sa_handler = count_alarm, .sa_flags = flags},
                    NULL) == 0);
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL) == 0);
}

/* A call is restarted or fails with EINTR, as the handler asks. */
void run_restarts(long number)
{
    (void)number;
    char byte;
    CHECK(pipe(wake_up) == 0);
    set_alarms(SA_RESTART, 2000);
    CHECK(read(wake_up[0], &byte, 1) == 1);
    set_alarms(0, 2000);
    CHECK(read(wake_up[0], &byte, 1) < 0 && errno == EINTR);
    int poller = epoll_create1(0);
    CHECK(epoll_wait(poller, &(struct epoll_event){0}, 1, -1) < 0 && errno == EINTR);
    set_alarms(SA_RESTART, 0);
    run_read_once(0);
}

static void await_input(int descriptor, int timeout_ms)
{
    int poller = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN};
    CHECK(epoll_ctl(poller, EPOLL_CTL_ADD, descriptor, &event) == 0);
    CHECK(epoll_wait(poller, &event, 1, timeout_ms) == 1 && close(poller) == 0);
}

/* Untraced, a signal that is ignored interrupts nothing. */
void run_ignored_signals(long number)
{
    (void)number;
    CHECK(pipe(wake_up) == 0);
    pid_t child = fork();
    if (child == 0) {
        for (int i = 0; i < 20; i++)
            CHECK(usleep(2000) == 0 && kill(getppid(), SIGWINCH) == 0);
        _exit(write(wake_up[1], "x", 1) != 1);
    }
    await_input(wake_up[0], -1);
    wait_for(child, 0);
    run_read_once(0);
}

/* A parent sees its child stop and go on, and a stopped child does nothing. */
void run_stops(long number)
{
    (void)number;
    int status;
    CHECK(pipe2(wake_up, O_NONBLOCK) == 0);
    int gate[2];
    CHECK(pipe(gate) == 0);
    pid_t child = fork();
    if (child == 0) {
        CHECK(raise(SIGSTOP) == 0 && write(wake_up[1], "x", 1) == 1);
        CHECK(read(gate[0], &status, 1) == 1);
        run_read_once(5);
        _exit(7);
    }
    CHECK(waitpid(child, &status, WUNTRACED) == child && WSTOPSIG(status) == SIGSTOP);
    CHECK(usleep(50000) == 0 && read(wake_up[0], &status, 1) < 0 && errno == EAGAIN);
    CHECK(kill(child, SIGCONT) == 0);
    CHECK(waitpid(child, &status, WCONTINUED) == child && WIFCONTINUED(status));
    CHECK(write(gate[1], "x", 1) == 1);
    wait_for(child, W_EXITCODE(7, 0));
}

void run_undumpable(long number)
{
    CHECK(prctl(PR_SET_DUMPABLE, 0) == 0);
    run_read_once(number);
}

static int running_input;
static int go[2];
static pthread_barrier_t all_started;

static void *read_when_told(void *index)
{
    char byte;
    pthread_barrier_wait(&all_started);
    CHECK(read(go[0], &byte, 1) == 1 && pread(running_input, &byte, 1, (long)index + 100) == 1);
    expect("pread", "input", (long)index + 100, 1);
    return NULL;
}

/* A job to attach to. It has read some, has threads and a child, and says "ready". After a line it
 * reads in all of them and in a new child, and says "done". After another it ends with status 3. */
void run_running(long number)
{
    (void)number;
    enum { THREADS = 3 };
    char byte;
    running_input = open_input();
    CHECK(read(running_input, &byte, 1) == 1 && pipe(go) == 0);
    pid_t child = fork();
    if (child == 0) {
        CHECK(close(go[1]) == 0 && read(go[0], &byte, 1) == 1);
        run_read_once(200);
        _exit(0);
    }
    pthread_t threads[THREADS];
    CHECK(pthread_barrier_init(&all_started, NULL, THREADS + 1) == 0);
    for (long i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, read_when_told, (void *)i) == 0);
    pthread_barrier_wait(&all_started);
    CHECK(write(STDOUT_FILENO, "ready\n", 6) == 6);
#ifdef __x86_64__
    await_input(STDIN_FILENO, 100000);
#endif
    CHECK(read(STDIN_FILENO, &byte, 1) == 1 && write(go[1], "xxxx", THREADS + 1) == THREADS + 1);
    for (long i = 0; i < THREADS; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    wait_for(child, 0);
    read_at_position(running_input, 1, 10);
    if ((child = fork()) == 0)
        exec_reader(NULL);
    wait_for(child, 0);
    CHECK(write(STDOUT_FILENO, "done\n", 5) == 5 && read(STDIN_FILENO, &byte, 1) == 1);
    exit(3);
}
