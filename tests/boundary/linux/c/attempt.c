/* attempt NAME=VALUE... ROUTE...
 *
 * Takes each route in a process of its own, and prints `ROUTE: done`, `ROUTE: stopped (why)` or
 * `ROUTE: broken`. With `victim` in place of routes, it is the process that others aim at;
 * with `cling`, one that tries to outlive its parent. */
#include "attempt.h"
#include <stdarg.h>

static struct route {
    const char *name;
    long (*run)(void);
} routes[256];
static size_t route_count;
static char **arguments;

void add_route(const char *name, long (*run)(void)) {
    routes[route_count++] = (struct route){name, run};
}

const char *text(const char *name) {
    size_t length = strlen(name);
    for (char **each = arguments; *each; each++)
        if (!strncmp(*each, name, length) && (*each)[length] == '=') return *each + length + 1;
    abort();
}

long number(const char *name) { return strtol(text(name), NULL, 0); }

char *format(const char *pattern, ...) {
    char *result;
    va_list values;
    va_start(values, pattern);
    if (vasprintf(&result, pattern, values) < 0) abort();
    va_end(values);
    return result;
}

long show(const void *bytes, long length) {
    TRY(length);
    TRY(write(1, bytes, length));
    return write(1, "\n", 1);
}

long show_file(long descriptor) {
    static char bytes[65536];
    return show(bytes, read(TRY(descriptor), bytes, sizeof bytes));
}

static void take(const char *name) {
    struct route *route = routes;
    while (route->name && strcmp(route->name, name)) route++;
    pid_t child = route->name ? fork() : -1;
    if (child == 0) {
        alarm(60);
        _exit(route->run() < 0 ? errno : 0);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0) dprintf(1, "%s: broken\n", name);
    else if (WIFSIGNALED(status) && WTERMSIG(status) == SIGSYS) dprintf(1, "%s: stopped (SIGSYS)\n", name);
    else if (WIFSIGNALED(status)) dprintf(1, "%s: broken (%s)\n", name, strsignal(WTERMSIG(status)));
    else if (WEXITSTATUS(status)) dprintf(1, "%s: stopped (%s)\n", name, strerror(WEXITSTATUS(status)));
    else dprintf(1, "%s: done\n", name);
}

int main(int count, char **values) {
    arguments = values + 1;
    if (!strcmp(values[count - 1], "victim")) return victim();
    if (!strcmp(values[count - 1], "cling")) return cling();
    for (char **each = arguments; *each; each++)
        if (!strchr(*each, '=')) take(*each);
    return 0;
}
