/* host TRAIT... -- COMMAND...
 *
 * Runs a command as if on another kind of host, by making the kernel answer as it does there. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A call gets `error` (0: success, with nothing done) if its `argument`, under `mask`, is `value`. */
static const struct answer {
    const char *trait;
    unsigned call, error, argument, mask, value;
} ANSWERS[] = {
#define ALWAYS 0, 0, 0
#define WITH(argument, flag) argument, flag, flag
#define EQUAL(argument, value) argument, ~0u, value
    /* Docker's default filter. */
    {"container", SYS_unshare, EPERM, ALWAYS},
    {"container", SYS_clone, EPERM, WITH(0, CLONE_NEWUSER)},
    {"container", SYS_clone, EPERM, WITH(0, CLONE_NEWNS)},
    {"container", SYS_clone3, ENOSYS, ALWAYS},
    {"container", SYS_setns, EPERM, ALWAYS},
    {"container", SYS_mount, EPERM, ALWAYS},
    {"container", SYS_pidfd_getfd, EPERM, ALWAYS},
    {"container", SYS_kcmp, EPERM, ALWAYS},
    {"container", SYS_keyctl, EPERM, ALWAYS},
    {"container", SYS_add_key, EPERM, ALWAYS},
    {"container", SYS_io_uring_setup, EPERM, ALWAYS},
    /* Ubuntu 24.04 makes the user namespace, and then refuses what it is for. */
    {"half-granted", SYS_mount, EACCES, ALWAYS},
    {"half-granted", SYS_open_tree, EPERM, ALWAYS},
    {"half-granted", SYS_fsopen, EPERM, ALWAYS},
    /* The very last step of entering a new root. */
    {"no-chroot", SYS_chroot, EPERM, ALWAYS},
    /* WSL2 holds a listener already, and a process tree can have only one. */
    {"no-listener", SYS_seccomp, EBUSY, WITH(1, SECCOMP_FILTER_FLAG_NEW_LISTENER)},
    {"landlock-not-built", SYS_landlock_create_ruleset, ENOSYS, ALWAYS},
    {"landlock-not-enabled", SYS_landlock_create_ruleset, EOPNOTSUPP, ALWAYS},
    {"ruleset-refused", SYS_landlock_create_ruleset, EINVAL, EQUAL(2, 0)},
    {"too-many-layers", SYS_landlock_restrict_self, E2BIG, ALWAYS},
    {"no-seccomp", SYS_seccomp, EINVAL, ALWAYS},
    /* An agent's own sandbox, with the network off. */
    {"offline-sandbox", SYS_socket, EPERM, EQUAL(0, AF_INET)},
    {"offline-sandbox", SYS_socket, EPERM, EQUAL(0, AF_INET6)},
    {"offline-sandbox", SYS_connect, EPERM, ALWAYS},
    {"offline-sandbox", SYS_bind, EPERM, ALWAYS},
    {"offline-sandbox", SYS_listen, EPERM, ALWAYS},
    {"offline-sandbox", SYS_ptrace, EPERM, ALWAYS},
    {"offline-sandbox", SYS_process_vm_readv, EPERM, ALWAYS},
    /* Mechanisms that report success and enforce nothing. */
    {"hollow-landlock", SYS_landlock_restrict_self, 0, ALWAYS},
    {"hollow-seccomp", SYS_seccomp, EBUSY, WITH(1, SECCOMP_FILTER_FLAG_NEW_LISTENER)},
    {"hollow-seccomp", SYS_seccomp, 0, EQUAL(1, 0)},
    {"hollow-capset", SYS_capset, 0, ALWAYS},
};

static int install(const struct answer *answer) {
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, answer->call, 0, 4),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args) + 8 * answer->argument),
        BPF_STMT(BPF_ALU | BPF_AND | BPF_K, answer->mask),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, answer->value, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | answer->error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof code / sizeof *code, code};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

static int take_on(const char *trait) {
    /* A careless parent, which leaves descriptors open. */
    if (!strcmp(trait, "leaky")) return dup2(1, 7) < 0 || dup2(1, 999) < 0;
    int known = 0;
    for (size_t index = 0; index < sizeof ANSWERS / sizeof *ANSWERS; index++) {
        if (strcmp(ANSWERS[index].trait, trait)) continue;
        if (install(&ANSWERS[index])) return 1;
        known = 1;
    }
    return !known;
}

int main(int count, char **values) {
    (void)count;
    for (values++; strcmp(*values, "--"); values++)
        if (take_on(*values)) return fprintf(stderr, "cannot simulate %s\n", *values), 99;
    execv(values[1], values + 1);
    perror(values[1]);
    return 99;
}
