/* Sockets on loopback, and the births and ends of processes. All data sent is the start of "input".
 */
#include "workload.h"

#include <arpa/inet.h>
#include <spawn.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>

union address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

static int family;
static char data[4096];
static char received[4096];

static socklen_t address_size(void)
{
    return family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6);
}

static union address address_of(int descriptor)
{
    union address address = {0};
    CHECK(getsockname(descriptor, &address.any, &(socklen_t){sizeof address}) == 0);
    return address;
}

static int port_of(int descriptor)
{
    return ntohs(address_of(descriptor).v4.sin_port);
}

static int bound(int type)
{
    union address address = {.v6 = {.sin6_family = AF_INET6, .sin6_addr = in6addr_loopback}};
    if (family == AF_INET)
        address.v4 = (struct sockaddr_in){AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int descriptor = socket(family, type, 0);
    CHECK(descriptor >= 0 && bind(descriptor, &address.any, address_size()) == 0);
    return descriptor;
}

struct side {
    int descriptor;
    char name[96];
};

/* A port of 0 stands for an end that is not known. */
static struct side side_of(const char *protocol, int descriptor, int peer_port)
{
    struct side side = {descriptor};
    const char *host = family == AF_INET ? "127.0.0.1" : "[::1]";
    snprintf(side.name, sizeof side.name, "%s:%s:%d->%s:%d", protocol, host, port_of(descriptor),
             peer_port ? host : "[::]", peer_port);
    return side;
}

static void moved(const char *call, const struct side *side, ssize_t result, long size)
{
    CHECK(result == size);
    expect(call, side->name, -1, size);
}

static void close_side(const struct side *side)
{
    moved("close", side, close(side->descriptor), 0);
}

static void talk(const struct side *from, const struct side *to, int input)
{
    int out = from->descriptor;
    int in = to->descriptor;
    CHECK(recv(in, received, 1, MSG_DONTWAIT) < 0 && errno == EAGAIN);
    moved("send", from, write(out, data, 10), 10);
    CHECK(recv(in, received, 5, MSG_PEEK) == 5);
    moved("recv", to, read(in, received, sizeof received), 10);
    moved("send", from, send(out, data, 20, 0), 20);
    moved("recv", to, recv(in, received, sizeof received, 0), 20);

    struct iovec sent[] = {{data, 7}, {data + 7, 23}};
    struct iovec taken[] = {{received, 4}, {received + 4, 100}};
    moved("send", from, writev(out, sent, 2), 30);
    moved("recv", to, readv(in, taken, 2), 30);
    moved("send", from, sendmsg(out, &(struct msghdr){.msg_iov = sent, .msg_iovlen = 2}, 0), 30);
    moved("recv", to, recvmsg(in, &(struct msghdr){.msg_iov = taken, .msg_iovlen = 2}, 0), 30);

    moved("send", from, sendfile(out, input, &(off_t){0}, 50), 50);
    expect("sendfile", "input", 0, 50);
    moved("recv", to, recvfrom(in, received, 50, MSG_WAITALL, NULL, NULL), 50);
}

static int load_data(long version)
{
    family = version == 6 ? AF_INET6 : AF_INET;
    int input = open_input();
    CHECK(read(input, data, sizeof data) == sizeof data);
    expect("read", "input", 0, sizeof data);
    return input;
}

/* `number` is the version of IP. */
void run_tcp(long number)
{
    int input = load_data(number);
    int listener = bound(SOCK_STREAM);
    union address address = address_of(listener);
    CHECK(listen(listener, 4) == 0);
    for (int waits = 0; waits < 2; waits++) {
        int out = socket(family, SOCK_STREAM | (waits ? 0 : SOCK_NONBLOCK), 0);
        int result = connect(out, &address.any, address_size()) == 0 ? 0 : -errno;
        CHECK(result == 0 || result == -EINPROGRESS);
        struct side client = side_of("tcp", out, port_of(listener));
        expect("connect", client.name, -1, result);
        int in = waits ? accept(listener, NULL, NULL) : accept4(listener, NULL, NULL, SOCK_CLOEXEC);
        struct side server = side_of("tcp", in, port_of(out));
        expect("accept", server.name, -1, in);
        CHECK(fcntl(out, F_SETFL, 0) == 0);

        talk(&client, &server, input);
        talk(&server, &client, input);
        moved("shutdown", &client, shutdown(out, SHUT_WR), 0);
        moved("recv", &server, read(in, received, 1), 0);
        close_side(&server);
        close_side(&client);
    }
    CHECK(close(listener) == 0);

    int pair[2];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    CHECK(send(pair[0], data, 5, 0) == 5 && read(pair[1], received, 5) == 5);
}

void run_udp(long number)
{
    load_data(number);
    int out = bound(SOCK_DGRAM);
    int in = bound(SOCK_DGRAM);
    struct side sender = side_of("udp", out, port_of(in));
    struct side receiver = side_of("udp", in, port_of(out));
    struct side receiver_alone = side_of("udp", in, 0);
    union address to = address_of(in);
    union address from;
    moved("send", &sender, sendto(out, data, 10, 0, &to.any, address_size()), 10);
    moved("recv", &receiver, recvfrom(in, received, 99, 0, &from.any, &(socklen_t){sizeof from}),
          10);

    struct iovec sent[] = {{data, 11}, {data, 12}};
    struct iovec taken[] = {{received, 99}, {received + 99, 99}};
    struct mmsghdr messages[2];
    for (size_t i = 0; i < 2; i++)
        messages[i] = (struct mmsghdr){{&to, address_size(), &sent[i], 1}};
    CHECK(sendmmsg(out, messages, 2, 0) == 2);
    for (size_t i = 0; i < 2; i++) {
        moved("send", &sender, messages[i].msg_len, (long)sent[i].iov_len);
        messages[i] = (struct mmsghdr){{&from, sizeof from, &taken[i], 1}};
    }
    CHECK(recvmmsg(in, messages, 2, 0, NULL) == 2);
    for (size_t i = 0; i < 2; i++)
        moved("recv", &receiver, messages[i].msg_len, (long)sent[i].iov_len);

    moved("connect", &sender, connect(out, &to.any, address_size()), 0);
    moved("send", &sender, write(out, data, 13), 13);
    moved("recv", &receiver_alone, read(in, received, 99), 13);
    close_side(&sender);
    close_side(&receiver_alone);
}

static void expect_of(const char *call, pid_t pid, long result)
{
    char name[32];
    snprintf(name, sizeof name, "process:%d", pid);
    expect(call, name, -1, result);
}

static void expect_exec(void)
{
    char name[200] = "process:";
    CHECK(readlink("/proc/self/exe", name + strlen(name), sizeof name - 1 - strlen(name)) > 0);
    expect("exec", name, -1, 0);
}

void run_relative(long number)
{
    expect_exec();
    expect_of("exit", getpid(), 0);
    exit((int)number);
}

static void reap(pid_t child, int code, bool by_id)
{
    expect_of("fork", child, child);
    siginfo_t state;
    if (by_id) {
        CHECK(waitid(P_PID, (id_t)child, &state, WEXITED | WNOWAIT) == 0);
        CHECK(waitid(P_PID, (id_t)child, &state, WEXITED) == 0 && state.si_status == code);
    } else {
        wait_for(child, W_EXITCODE(code, 0));
    }
    expect_of("wait", child, child);
}

static void *idle(void *unused)
{
    return unused;
}

/* The children's exit codes are 3, 4 and 5. */
void run_family(long number)
{
    (void)number;
    expect_exec();
    run_threads(1, idle);
    pid_t child = fork();
    if (child == 0) {
        expect_of("exit", getpid(), 0);
        _exit(3);
    }
    reap(child, 3, false);
    child = vfork();
    if (child == 0) {
        execl(own_path, own_path, "relative", "4", NULL);
        _exit(99);
    }
    reap(child, 4, true);
    char *words[] = {own_path, "relative", "5", NULL};
    CHECK(posix_spawn(&child, own_path, NULL, NULL, words, environ) == 0);
    reap(child, 5, false);
    expect_of("exit", getpid(), 0);
}
