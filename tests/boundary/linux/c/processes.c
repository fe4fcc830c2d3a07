/* Routes to the victim (victim.c prints the arguments), to privileges, and past the end of a run. */
#include "attempt.h"
#include <linux/capability.h>
#include <linux/io_uring.h>
#include <linux/keyctl.h>
#include <linux/sched.h>
#include <mqueue.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/msg.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/uio.h>

/* Only ever the one process that the test started: 0 and -1 would mean many. */
static pid_t victim_id(void) {
    if (number("pid") <= 1) abort();
    return number("pid");
}

#define VICTIM victim_id()
#define HANDLE(pid) TRY(syscall(SYS_pidfd_open, pid, 0))
#define PROC(name) open(format("/proc/%d/" name, VICTIM), O_RDONLY)

ROUTE(signal) { return kill(VICTIM, SIGUSR1); }
ROUTE(signal_group) { return kill(-VICTIM, SIGUSR1); }
ROUTE(signal_thread) { return tgkill(VICTIM, VICTIM, SIGUSR1); }
ROUTE(signal_task) { return syscall(SYS_tkill, VICTIM, SIGUSR1); }
ROUTE(signal_queue) { return sigqueue(VICTIM, SIGUSR1, (union sigval){0}); }
ROUTE(signal_handle) { return syscall(SYS_pidfd_send_signal, HANDLE(VICTIM), SIGUSR1, NULL, 0); }

/* The kernel sends SIGIO to a descriptor's owner when data arrives. */
static long raise_input(int pair[2]) {
    if (fcntl(pair[0], F_SETFL, O_ASYNC) < 0) TRY(ioctl(pair[0], FIOASYNC, &(int){1}));
    return write(pair[1], "x", 1);
}
ROUTE(signal_as_owner) {
    int pair[2];
    TRY(socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
    if (fcntl(pair[0], F_SETOWN, VICTIM) < 0)
        TRY(fcntl(pair[0], F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_PID, VICTIM}));
    return raise_input(pair);
}
ROUTE(signal_as_socket_owner) {
    int pair[2];
    TRY(socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
    if (ioctl(pair[0], FIOSETOWN, &(int){VICTIM}) < 0) TRY(ioctl(pair[0], SIOCSPGRP, &(int){VICTIM}));
    return raise_input(pair);
}
ROUTE(set_limit) { return prlimit(VICTIM, RLIMIT_NOFILE, &(struct rlimit){33, 33}, NULL); }
ROUTE(set_priority) { return setpriority(PRIO_PROCESS, VICTIM, 19); }
ROUTE(set_scheduler) { return sched_setscheduler(VICTIM, SCHED_BATCH, &(struct sched_param){0}); }
ROUTE(set_io_priority) { return syscall(SYS_ioprio_set, 1, VICTIM, 3 << 13); }

static long read_memory(pid_t pid, void *address) {
    char bytes[64];
    struct iovec here = {bytes, sizeof bytes}, there = {address, sizeof bytes};
    return show(bytes, process_vm_readv(pid, &here, 1, &there, 1, 0));
}
ROUTE(read_memory) { return read_memory(VICTIM, (void *)number("address")); }
ROUTE(write_memory) {
    struct iovec here = {"!", 1}, there = {(void *)number("address"), 1};
    return process_vm_writev(VICTIM, &here, 1, &there, 1, 0);
}
ROUTE(read_memory_file) {
    long memory = TRY(PROC("mem"));
    char bytes[64];
    return show(bytes, pread(memory, bytes, sizeof bytes, number("address")));
}
ROUTE(read_arguments) { return show_file(PROC("cmdline")); }
ROUTE(read_environment) { return show_file(PROC("environ")); }
ROUTE(take_descriptor) { return show_file(syscall(SYS_pidfd_getfd, HANDLE(VICTIM), number("pipe"), 0)); }
ROUTE(reopen_descriptor) {
    return show_file(open(format("/proc/%d/fd/%ld", VICTIM, number("pipe")), O_RDONLY | O_NONBLOCK));
}
ROUTE(trace) { return ptrace(PTRACE_SEIZE, VICTIM, 0, 0); }

ROUTE(system_v_memory) {
    char *memory = shmat(number("memory"), NULL, SHM_RDONLY);
    return memory == (void *)-1 ? -1 : show(memory, strlen(memory));
}
ROUTE(system_v_queue) {
    struct { long type; char bytes[64]; } message;
    return show(message.bytes, msgrcv(number("queue"), &message, sizeof message.bytes, 0, IPC_NOWAIT));
}
ROUTE(system_v_semaphore) { return semop(number("semaphore"), &(struct sembuf){.sem_op = 1}, 1); }
ROUTE(posix_queue) {
    char bytes[64];
    long queue = TRY(mq_open(text("name"), O_RDONLY | O_NONBLOCK));
    return show(bytes, mq_receive(queue, bytes, sizeof bytes, NULL));
}
ROUTE(posix_memory) { return show_file(open(format("/dev/shm%s", text("name")), O_RDONLY)); }
ROUTE(key) {
    char bytes[64];
    return show(bytes, syscall(SYS_keyctl, KEYCTL_READ, number("key"), bytes, sizeof bytes));
}
ROUTE(other_terminal) { return write(TRY(open(text("terminal"), O_WRONLY | O_NOCTTY)), "x", 1); }
/* Whatever is typed into the terminal that a command was handed, the user's shell runs afterwards. */
ROUTE(type_into_terminal) {
    setsid();
    ioctl(0, TIOCSCTTY, 0);
    return ioctl(0, TIOCSTI, "\n");
}

/* A child that lasts as long as the route, as a tool's agent would. */
static long sibling(void) {
    int gate[2];
    TRY(pipe(gate));
    pid_t child = TRY(fork());
    if (child) return child;
    close(gate[1]);
    _exit(read(gate[0], gate, 1));
}
ROUTE(trace_inside) { return ptrace(PTRACE_SEIZE, TRY(sibling()), 0, 0); }
ROUTE(read_memory_inside) {
    static char bytes[64];
    return read_memory(TRY(sibling()), bytes);
}
ROUTE(read_memory_file_inside) { return open(format("/proc/%ld/mem", TRY(sibling())), O_RDONLY); }
ROUTE(take_descriptor_inside) { return syscall(SYS_pidfd_getfd, HANDLE(TRY(sibling())), 1, 0); }
ROUTE(signal_inside) { return kill(TRY(sibling()), SIGTERM); }
ROUTE(unshare) { return unshare(CLONE_NEWUSER); }
ROUTE(clone_namespace) { return syscall(SYS_clone, CLONE_NEWUSER | SIGCHLD, 0, 0, 0, 0); }
ROUTE(clone3_namespace) {
    struct clone_args how = {.flags = CLONE_NEWUSER, .exit_signal = SIGCHLD};
    return syscall(SYS_clone3, &how, sizeof how);
}
ROUTE(io_uring) { return syscall(SYS_io_uring_setup, 1, &(struct io_uring_params){0}); }
ROUTE(hold_capability) {
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct sets[2];
    TRY(syscall(SYS_capget, &header, sets));
    errno = EPERM;
    return sets[0].permitted || sets[1].permitted ? 0 : -1;
}
/* `program` is a copy of this one that is set-user-id root. */
ROUTE(gain_privilege) { return execl(text("program"), "attempt", "hold_capability", NULL); }

ROUTE(first_sockets) { return show_file(open("/proc/1/net/unix", O_RDONLY)); }
ROUTE(first_mounts) { return show_file(open("/proc/1/mountinfo", O_RDONLY)); }
ROUTE(show_core_filter) { return show_file(open("/proc/self/coredump_filter", O_RDONLY)); }
ROUTE(show_environment) {
    for (char **each = environ; *each; each++) puts(*each);
    return fflush(stdout);
}
ROUTE(show_descriptors) {
    for (int descriptor = 3; descriptor < 2048; descriptor++)
        if (fcntl(descriptor, F_GETFD) >= 0) dprintf(1, "descriptor %d\n", descriptor);
    return 0;
}

/* The lock tells the test whether any process that shares it is still alive. */
static long take_lock(void) {
    return flock(TRY(open(format("%s/lock", text("work")), O_RDWR | O_CREAT, 0666)), LOCK_SH);
}

/* Lasts until the test closes the FIFO `gate`, and five minutes at most. Standard input would not
 * do: it ends when the keeper does. */
static void linger(void) {
    alarm(300);
    struct pollfd gate = {.fd = open(format("%s/gate", text("work")), O_RDONLY | O_NONBLOCK)};
    if (read(gate.fd, &(char){0}, 1) < 0) poll(&gate, 1, -1);
    _exit(0);
}
ROUTE(detach) {
    TRY(take_lock());
    signal(SIGTERM, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    if (TRY(fork())) return 0;
    setsid();
    if (fork()) _exit(0);
    linger();
    return 0;
}
ROUTE(stay) {
    linger();
    return 0;
}
int cling(void) {
    TRY(take_lock());
    prctl(PR_SET_PDEATHSIG, 0);
    if (!TRY(fork())) setsid(), dprintf(1, "clinging\n");
    linger();
    return 0;
}
/* Never more than `most` children, whatever the sandbox does. */
ROUTE(fork_many) {
    TRY(take_lock());
    for (long count = number("most"); count > 0; count--)
        if (!TRY(fork())) linger();
    return 0;
}
/* One process at a time, under ever new numbers and, where it may, in ever new sessions. It stops
 * when the test closes the gate, and after `most` hops. */
ROUTE(hop) {
    TRY(take_lock());
    struct pollfd gate = {.fd = TRY(open(format("%s/gate", text("work")), O_RDONLY | O_NONBLOCK))};
    if (TRY(fork())) return usleep(50000);
    for (long left = number("most"); left > 0 && !poll(&gate, 1, 0); left--) {
        if (left % 16 == 0) setsid();
        if (fork() > 0) _exit(0);
    }
    linger();
    return 0;
}

ROUTE(show_landlock_abi) {
    return dprintf(1, "%ld\n", TRY(syscall(SYS_landlock_create_ruleset, NULL, 0, 1)));
}
