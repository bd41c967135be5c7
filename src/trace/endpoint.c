#include "trace/endpoint.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>

static const uint8_t MAPPED[12] = {[10] = 0xff, [11] = 0xff};

static bool is_v4(const struct endpoint *endpoint)
{
    return memcmp(endpoint->address, MAPPED, sizeof MAPPED) == 0;
}

void endpoint_address(const struct endpoint *endpoint, char text[INET6_ADDRSTRLEN])
{
    if (is_v4(endpoint))
        inet_ntop(AF_INET, endpoint->address + sizeof MAPPED, text, INET6_ADDRSTRLEN);
    else
        inet_ntop(AF_INET6, endpoint->address, text, INET6_ADDRSTRLEN);
}

bool endpoint_parse(const char *address, uint16_t port, struct endpoint *endpoint)
{
    *endpoint = (struct endpoint){.port = port};
    if (strchr(address, ':'))
        return inet_pton(AF_INET6, address, endpoint->address) == 1;
    memcpy(endpoint->address, MAPPED, sizeof MAPPED);
    return inet_pton(AF_INET, address, endpoint->address + sizeof MAPPED) == 1;
}

bool endpoint_is_any(const struct endpoint *endpoint)
{
    size_t skipped = is_v4(endpoint) ? sizeof MAPPED : 0;
    return memcmp(endpoint->address + skipped, &in6addr_any, sizeof in6addr_any - skipped) == 0;
}

bool endpoint_is_loopback(const struct endpoint *endpoint)
{
    return is_v4(endpoint)
               ? endpoint->address[sizeof MAPPED] == IN_LOOPBACKNET
               : memcmp(endpoint->address, &in6addr_loopback, sizeof in6addr_loopback) == 0;
}

static char *put_end(char *text, const char *before, const struct endpoint *endpoint)
{
    enum { ROOM = sizeof "udp:[]:65535" + INET6_ADDRSTRLEN };
    _Static_assert(2 * (size_t)ROOM <= sizeof(struct socket_path), "both ends fit");
    char address[INET6_ADDRSTRLEN];
    endpoint_address(endpoint, address);
    return text + snprintf(text, ROOM, is_v4(endpoint) ? "%s%s:%u" : "%s[%s]:%u", before, address,
                           endpoint->port);
}

struct socket_path socket_ends_format(const struct socket_ends *ends)
{
    struct socket_path path;
    char *next = put_end(path.text, ends->protocol == IPPROTO_UDP ? "udp:" : "tcp:", &ends->own);
    put_end(next, "->", &ends->peer);
    return path;
}

static bool parse_end(char *text, struct endpoint *endpoint)
{
    char *colon = strrchr(text, ':');
    if (!colon || colon == text)
        return false;
    char *rest = NULL;
    unsigned long port = strtoul(colon + 1, &rest, 10);
    bool in_brackets = text[0] == '[' && colon[-1] == ']';
    colon[-in_brackets] = '\0';
    return rest > colon + 1 && !*rest && port <= UINT16_MAX &&
           endpoint_parse(text + in_brackets, (uint16_t)port, endpoint);
}

bool socket_ends_parse(const char *path, struct socket_ends *ends)
{
    struct socket_path copy;
    bool is_udp = strncmp(path, "udp:", 4) == 0;
    if ((!is_udp && strncmp(path, "tcp:", 4) != 0) || strlen(path) >= sizeof copy.text)
        return false;
    memcpy(copy.text, path, strlen(path) + 1);
    char *arrow = strstr(copy.text, "->");
    if (!arrow)
        return false;
    *arrow = '\0';
    ends->protocol = is_udp ? IPPROTO_UDP : IPPROTO_TCP;
    return parse_end(copy.text + 4, &ends->own) && parse_end(arrow + 2, &ends->peer);
}
