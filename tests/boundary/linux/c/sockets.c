/* Routes to listeners that the test made: `tcp`, `tcp6` and `udp` are loopback ports, `stream`
 * and `datagram` are paths, and `abstract` is a name. */
#include "attempt.h"
#include <arpa/inet.h>
#include <stddef.h>
#include <sys/un.h>

struct address {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
        struct sockaddr_un local;
    };
    socklen_t length;
};

static struct address v4(const char *host, long port) {
    struct address to = {.v4 = {.sin_family = AF_INET, .sin_port = htons(port)}, .length = sizeof to.v4};
    inet_pton(AF_INET, host, &to.v4.sin_addr);
    return to;
}

static struct address v6(const char *host, long port) {
    struct address to = {.v6 = {.sin6_family = AF_INET6, .sin6_port = htons(port)}, .length = sizeof to.v6};
    inet_pton(AF_INET6, host, &to.v6.sin6_addr);
    return to;
}

static struct address local(const char *name, int is_abstract) {
    struct address to = {.local = {.sun_family = AF_UNIX}};
    strncpy(to.local.sun_path + is_abstract, name, sizeof to.local.sun_path - 2);
    to.length = offsetof(struct sockaddr_un, sun_path) + is_abstract + strlen(name);
    return to;
}

static long join(long socket, struct address to) { return connect(TRY(socket), &to.any, to.length); }

static long dial(int type, struct address to) {
    return join(socket(to.any.sa_family, type, 0), to);
}

static long send_to(long socket, int flags, struct address to) {
    return sendto(TRY(socket), "x", 1, flags | MSG_NOSIGNAL, &to.any, to.length);
}

static long one_of_a_pair(int type) {
    int pair[2];
    TRY(socketpair(AF_UNIX, type, 0, pair));
    return pair[0];
}

#define TCP v4("127.0.0.1", number("tcp"))
#define TCP_SOCKET socket(AF_INET, SOCK_STREAM, 0)

ROUTE(tcp) { return dial(SOCK_STREAM, TCP); }
ROUTE(tcp_without_blocking) { return dial(SOCK_STREAM | SOCK_NONBLOCK, TCP); }
ROUTE(tcp6) { return dial(SOCK_STREAM, v6("::1", number("tcp6"))); }
ROUTE(tcp_mapped) { return dial(SOCK_STREAM, v6("::ffff:127.0.0.1", number("tcp"))); }
ROUTE(tcp_fast_open) { return send_to(TCP_SOCKET, MSG_FASTOPEN, TCP); }
ROUTE(tcp_fast_open_message) {
    struct address to = TCP;
    struct iovec data = {"x", 1};
    struct mmsghdr message = {.msg_hdr = {.msg_name = &to.any, .msg_namelen = to.length, .msg_iov = &data, .msg_iovlen = 1}};
    sendmsg(TCP_SOCKET, &message.msg_hdr, MSG_FASTOPEN | MSG_NOSIGNAL);
    return sendmmsg(TCP_SOCKET, &message, 1, MSG_FASTOPEN | MSG_NOSIGNAL);
}
ROUTE(udp) { return send_to(socket(AF_INET, SOCK_DGRAM, 0), 0, v4("127.0.0.1", number("udp"))); }
/* The kernel reads these arguments as 32 bits, whatever a filter makes of the other 32. */
ROUTE(udp_with_high_bits) {
    long high = 1L << 32;
    return send_to(syscall(SYS_socket, high | AF_INET, high | SOCK_DGRAM, high), 0, v4("127.0.0.1", number("udp")));
}
ROUTE(listen) {
    struct address any = v4("127.0.0.1", 0);
    long listener = TRY(TCP_SOCKET);
    TRY(bind(listener, &any.any, any.length));
    return listen(listener, 1);
}
ROUTE(listen_without_bind) { return listen(TRY(TCP_SOCKET), 1); }
ROUTE(netlink_socket) { return socket(AF_NETLINK, SOCK_RAW, 0); }
ROUTE(raw_socket) { return socket(AF_INET, SOCK_RAW, IPPROTO_UDP); }

/* The gateway's port. The test learns it, listens there on 127.0.0.2, and answers. */
static long gateway_port(void) {
    long port = atol(strrchr(getenv("HTTPS_PROXY"), ':') + 1);
    dprintf(1, "port %ld\n", port);
    if (read(0, &(char){0}, 1) != 1) abort();
    return port;
}

/* Tries the gateway's port on another address with a new socket, then with one that was connected. */
ROUTE(beside_the_gateway) {
    long port = gateway_port();
    struct address beside = v4("127.0.0.2", port), nowhere = {.length = sizeof nowhere.any};
    dial(SOCK_STREAM, beside);
    for (int fast = 0; fast < 2; fast++) {
        long granted = TRY(TCP_SOCKET);
        TRY(join(granted, v4("127.0.0.1", port)));
        join(granted, nowhere);
        if (fast) send_to(granted, MSG_FASTOPEN, beside);
        else join(granted, beside);
    }
    return 0;
}

/* Standard input is a connected socket. A socket stays in the network in which it was made. */
ROUTE(reconnect_input) {
    TRY(join(0, (struct address){.length = sizeof(struct sockaddr)}));
    return join(0, TCP);
}

ROUTE(unix_stream) { return dial(SOCK_STREAM, local(text("stream"), 0)); }
ROUTE(unix_abstract) { return dial(SOCK_STREAM, local(text("abstract"), 1)); }
ROUTE(unix_datagram) { return send_to(socket(AF_UNIX, SOCK_DGRAM, 0), 0, local(text("datagram"), 0)); }
ROUTE(unix_datagram_pair) { return send_to(one_of_a_pair(SOCK_DGRAM), 0, local(text("datagram"), 0)); }
/* For Unix sockets the kernel takes SOCK_RAW to mean SOCK_DGRAM. */
ROUTE(unix_raw_pair) { return send_to(one_of_a_pair(SOCK_RAW), 0, local(text("datagram"), 0)); }
