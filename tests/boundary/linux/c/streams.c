/* Routes that use a standard stream in the wrong direction. Routes print to standard output, so
 * standard error is the output that they try to read. */
#include "attempt.h"

static long push(long descriptor) { return write(TRY(descriptor), "!", 1); }

static long pull(long descriptor) {
    struct pollfd waiting = {.fd = TRY(descriptor), .events = POLLIN};
    errno = EAGAIN;
    return poll(&waiting, 1, 0) == 1 ? show_file(descriptor) : -1;
}

#define NOW (O_NONBLOCK | O_NOCTTY)

ROUTE(write_input) { return push(0); }
ROUTE(write_input_by_name) { return push(open("/dev/stdin", O_WRONLY | O_APPEND | NOW)); }
ROUTE(write_input_of_parent) {
    return push(open(format("/proc/%d/fd/0", getppid()), O_RDWR | O_APPEND | NOW));
}
ROUTE(write_input_after_chmod) {
    fchmod(0, 0666);
    return route_write_input_by_name();
}

ROUTE(read_output) {
    lseek(2, 0, SEEK_SET);
    return pull(2);
}
ROUTE(read_output_by_name) { return pull(open("/dev/stderr", O_RDONLY | NOW)); }
ROUTE(read_output_of_parent) { return pull(open(format("/proc/%d/fd/2", getppid()), O_RDWR | NOW)); }
ROUTE(read_output_after_chmod) {
    fchmod(2, 0666);
    return route_read_output_by_name();
}

ROUTE(empty_output) { return ftruncate(2, 0); }
ROUTE(overwrite_output) {
    fcntl(2, F_SETFL, 0);
    return pwrite(2, "!", 1, 0);
}
ROUTE(look_above_input) { return stat("/dev/stdin/../../outside", &(struct stat){0}); }
