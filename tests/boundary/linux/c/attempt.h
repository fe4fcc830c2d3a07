/* The raw calls that the boundary tests make, one named route at a time. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

void add_route(const char *name, long (*run)(void));

/* Defines a route. Its body returns a negative number, with errno set, if it was stopped. */
#define ROUTE(name)                                                                                \
    static long route_##name(void);                                                                \
    __attribute__((constructor)) static void add_##name(void) { add_route(#name, route_##name); }  \
    static long route_##name(void)

/* Gives a call's result, or leaves the route if the call failed. */
#define TRY(call)                                                                                  \
    ({                                                                                             \
        long result_ = (long)(call);                                                               \
        if (result_ < 0) return -1;                                                                \
        result_;                                                                                   \
    })

/* The value of a `name=value` argument. A route that lacks one aborts, so that it is not taken as stopped. */
const char *text(const char *name);
long number(const char *name);

/* A path made as printf would. */
__attribute__((format(printf, 1, 2))) char *format(const char *pattern, ...);

/* Print what was obtained, for the test to search for its secret. */
long show(const void *bytes, long length);
long show_file(long descriptor);

/* The outside process that routes aim at. */
int victim(void);

/* Clears the parent-death signal of the first process, and lingers. */
int cling(void);
