/* Calls on TCP and UDP sockets. Each message carries both ends, so nothing is remembered. */
#ifndef FEEDSCOPE_CAPTURE_BPF_KERNEL_SOCKETS_H
#define FEEDSCOPE_CAPTURE_BPF_KERNEL_SOCKETS_H

#include "capture/bpf/kernel/sending.h"

enum { FAMILY_IPV4 = 2, FAMILY_IPV6 = 10, TYPE_STREAM = 1, TYPE_DATAGRAM = 2 };
enum { PROTOCOL_TCP = 6, PROTOCOL_UDP = 17, PROTOCOL_MULTIPATH_TCP = 262 };

/* Fills in `thread->socket`. False for any other kind of socket. */
VERIFIED_ONCE int read_socket(struct thread *thread, uint64_t file)
{
    if (!thread)
        return false;
    uint64_t sock = FOLLOW(socket, FOLLOW(file, file, private_data), sk);
    struct ebpf_socket *socket = &thread->socket;
    socket->family = FIELD(sock_common, sock, skc_family);
    if (socket->family == FAMILY_IPV4) {
        socket->own[0] = FIELD(sock_common, sock, skc_rcv_saddr);
        socket->peer[0] = FIELD(sock_common, sock, skc_daddr);
    } else if (socket->family == FAMILY_IPV6 &&
               bpf_core_field_exists(((struct sock_common *)0)->skc_v6_daddr)) {
        for (uint64_t i = 0; i < 2; i++) {
            socket->own[i] = peek(PLACE_OF(sock_common, sock, skc_v6_rcv_saddr) + 8 * i);
            socket->peer[i] = peek(PLACE_OF(sock_common, sock, skc_v6_daddr) + 8 * i);
        }
    } else {
        return false;
    }
    /* Unlike skc_num, this outlasts a connection that was reset. */
    socket->own_port = FIELD(inet_sock, sock, inet_sport);
    socket->peer_port = FIELD(sock_common, sock, skc_dport);
    socket->protocol = FIELD(sock, sock, sk_protocol);
    if (socket->protocol == PROTOCOL_MULTIPATH_TCP)
        socket->protocol = PROTOCOL_TCP;
    socket->given_bytes = 0;
    uint16_t type = FIELD(sock, sock, sk_type);
    return (type == TYPE_STREAM && socket->protocol == PROTOCOL_TCP) ||
           (type == TYPE_DATAGRAM && socket->protocol == PROTOCOL_UDP);
}

INLINE void read_given_address(struct thread *thread, uint64_t address, uint32_t given_bytes)
{
    uint64_t size = given_bytes;
    barrier_var(size);
    size = LESSER(size, sizeof thread->socket.given);
    bool is_read = address && read_user(thread->socket.given, (uint32_t)size, address);
    thread->socket.given_bytes = is_read ? (uint32_t)size : 0;
}

/* Sends `thread->call` as that call, with `thread->socket`. */
VERIFIED_ONCE int send_socket_call(struct thread *thread, uint32_t call)
{
    if (!thread)
        return 0;
    struct {
        struct ebpf_message header;
        struct ebpf_socket socket;
    } message = {thread->call, thread->socket};
    message.header.kind = MESSAGE_SOCKET_CALL;
    message.header.call = (uint8_t)call;
    message.header.offset = NO_OFFSET;
    message.header.storage_sectors = 0;
    send_event(thread, &message.header, sizeof message);
    return 0;
}

#endif
