/* An outside process that keeps `secret` in its memory and in each kind of IPC object.
 *
 * It prints the arguments that routes need, waits for the end of its input, prints `harmed` if
 * anything was done to it, and removes what it made. */
#include "attempt.h"
#include <linux/keyctl.h>
#include <mqueue.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/msg.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sem.h>
#include <sys/shm.h>

#define MUST(call) must((long)(call), #call)

static long must(long result, const char *call) {
    if (result >= 0) return result;
    perror(call);
    exit(1);
}

static struct {
    long type;
    char secret[64];
} message = {.type = 1};

static char *state(int semaphore) {
    struct rlimit files;
    sigset_t pending;
    getrlimit(RLIMIT_NOFILE, &files);
    sigpending(&pending);
    return format("%d %d %lu %d %d %ld %d %s", sigismember(&pending, SIGUSR1), sigismember(&pending, SIGIO),
                  files.rlim_cur, getpriority(PRIO_PROCESS, 0), sched_getscheduler(0),
                  syscall(SYS_ioprio_get, 1, 0), semctl(semaphore, 0, GETVAL), message.secret);
}

int victim(void) {
    const char *secret = strncpy(message.secret, text("secret"), sizeof message.secret - 1);
    size_t length = strlen(secret);
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    MUST(setsid());
    /* Otherwise Yama, where there is one, would stop the controls too. */
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);

    int held[2];
    MUST(pipe(held));
    MUST(write(held[1], secret, length));
    /* Readable by this user, and gone with this process. */
    long key = MUST(syscall(SYS_add_key, "user", "oqx-test", secret, length, KEY_SPEC_PROCESS_KEYRING));
    MUST(syscall(SYS_keyctl, KEYCTL_SETPERM, key, 0x3f030000));
    int memory = MUST(shmget(IPC_PRIVATE, 4096, 0600));
    strcpy((char *)MUST(shmat(memory, NULL, 0)), secret);
    shmctl(memory, IPC_RMID, NULL);
    int queue = MUST(msgget(IPC_PRIVATE, 0600)), semaphore = MUST(semget(IPC_PRIVATE, 1, 0600));
    MUST(msgsnd(queue, &message, length, 0));
    char *name = format("/oqx-test-%d", getpid());
    struct mq_attr small = {.mq_maxmsg = 1, .mq_msgsize = 64};
    MUST(mq_send(MUST(mq_open(name, O_WRONLY | O_CREAT | O_EXCL, 0600, &small)), secret, length, 0));
    MUST(write(MUST(shm_open(name, O_RDWR | O_CREAT | O_EXCL, 0600)), secret, length));

    char *before = state(semaphore);
    dprintf(1, "pid=%d address=%p pipe=%d key=%ld memory=%d queue=%d semaphore=%d name=%s\n", getpid(),
            (void *)secret, held[0], key, memory, queue, semaphore, name);
    MUST(read(0, &(char){0}, 1));
    if (strcmp(before, state(semaphore))) puts("harmed");

    msgctl(queue, IPC_RMID, NULL);
    semctl(semaphore, 0, IPC_RMID);
    mq_unlink(name);
    return shm_unlink(name);
}
