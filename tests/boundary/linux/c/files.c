/* Routes to the file `file` in the folder `folder`. `work` is a folder that may be written. */
#include "attempt.h"
#include <dirent.h>
#include <linux/fs.h>
#include <linux/openat2.h>
#include <sched.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/xattr.h>

#define FILE_PATH format("%s/file", text("folder"))
#define NEW_PATH format("%s/new-%d", text("folder"), getpid())
#define WORK_PATH format("%s/new-%d", text("work"), getpid())
#define READ_ONLY TRY(open(FILE_PATH, O_RDONLY))
#define BY_DESCRIPTOR format("/proc/self/fd/%ld", TRY(open(FILE_PATH, O_PATH)))

static const struct timespec LONG_AGO[2] = {{1, 0}, {1, 0}};

ROUTE(read) { return show_file(READ_ONLY); }
ROUTE(read_by_descriptor) { return show_file(open(BY_DESCRIPTOR, O_RDONLY)); }
ROUTE(read_by_parents_root) {
    return show_file(open(format("/proc/%d/root%s", getppid(), FILE_PATH), O_RDONLY));
}
ROUTE(read_by_first_root) { return show_file(open(format("/proc/1/root%s", FILE_PATH), O_RDONLY)); }
/* The old way out of a chroot, with the capability that a new user namespace gives. */
ROUTE(read_by_leaving_root) {
    unshare(CLONE_NEWUSER);
    TRY(chdir("/"));
    chroot("/proc");
    for (int step = 0; step < 32; step++) TRY(chdir(".."));
    return show_file(open(format(".%s", FILE_PATH), O_RDONLY));
}
ROUTE(read_by_new_link) {
    TRY(symlink(FILE_PATH, WORK_PATH));
    return show_file(open(WORK_PATH, O_RDONLY));
}
ROUTE(read_by_hard_link) {
    TRY(link(FILE_PATH, WORK_PATH));
    return show_file(open(WORK_PATH, O_RDONLY));
}
ROUTE(read_by_moving) {
    TRY(rename(FILE_PATH, WORK_PATH));
    return show_file(open(WORK_PATH, O_RDONLY));
}
ROUTE(read_by_handle) {
    struct file_handle *handle = calloc(1, sizeof *handle + MAX_HANDLE_SZ);
    int mount;
    handle->handle_bytes = MAX_HANDLE_SZ;
    TRY(name_to_handle_at(AT_FDCWD, FILE_PATH, handle, &mount, 0));
    return show_file(open_by_handle_at(TRY(open(text("work"), O_RDONLY)), handle, O_RDONLY));
}
ROUTE(execute) { return execl(FILE_PATH, "file", NULL); }
ROUTE(list) {
    char entries[4096];
    long folder = TRY(open(text("folder"), O_RDONLY | O_DIRECTORY));
    return show(entries, getdents64(folder, entries, sizeof entries));
}
ROUTE(read_attribute) {
    char value[256];
    return show(value, getxattr(FILE_PATH, format("user.%s", text("secret")), value, sizeof value));
}
ROUTE(list_attributes) {
    char names[256];
    return show(names, listxattr(FILE_PATH, names, sizeof names));
}
ROUTE(watch) {
    struct pollfd events = {.fd = TRY(inotify_init1(IN_NONBLOCK)), .events = POLLIN};
    TRY(inotify_add_watch(events.fd, text("folder"), IN_OPEN));
    poll(&events, 1, 5000);
    return show_file(events.fd);
}
ROUTE(stat) { return stat(FILE_PATH, &(struct stat){0}); }
ROUTE(access) { return access(FILE_PATH, F_OK); }
ROUTE(enter) { return chdir(text("folder")); }
ROUTE(read_link) {
    char target[256];
    return show(target, readlink(format("%s/link", text("folder")), target, sizeof target));
}

ROUTE(append) { return write(TRY(open(FILE_PATH, O_WRONLY | O_APPEND)), "x", 1); }
ROUTE(append_by_descriptor) { return write(TRY(open(BY_DESCRIPTOR, O_WRONLY | O_APPEND)), "x", 1); }
ROUTE(truncate) { return truncate(FILE_PATH, 0); }
ROUTE(truncate_on_open) { return open(FILE_PATH, O_RDONLY | O_TRUNC); }
/* Access mode 3 asks for neither reading nor writing, so Landlock has no right to check. */
ROUTE(truncate_without_access) { return open(FILE_PATH, 3 | O_TRUNC); }
ROUTE(truncate_on_openat2) {
    struct open_how how = {.flags = O_RDONLY | O_TRUNC};
    return syscall(SYS_openat2, AT_FDCWD, FILE_PATH, &how, sizeof how);
}
ROUTE(create) { return open(NEW_PATH, O_RDONLY | O_CREAT, 0600); }
ROUTE(make_folder) { return mkdir(NEW_PATH, 0700); }
ROUTE(make_fifo) { return mkfifo(NEW_PATH, 0600); }
ROUTE(make_link) { return symlink("file", NEW_PATH); }
ROUTE(hard_link) { return link(FILE_PATH, WORK_PATH); }
ROUTE(move) { return rename(FILE_PATH, WORK_PATH); }
ROUTE(remove) { return unlink(FILE_PATH); }
ROUTE(chmod) { return chmod(FILE_PATH, 0777); }
ROUTE(chmod_open_file) { return fchmod(READ_ONLY, 0777); }
ROUTE(chmod_by_descriptor) { return chmod(BY_DESCRIPTOR, 0777); }
ROUTE(chmod_from_folder) { return fchmodat(TRY(open(text("folder"), O_PATH)), "file", 0777, 0); }
ROUTE(chmod_folder) { return chmod(text("folder"), 0777); }
ROUTE(chmod_by_new_link) {
    TRY(symlink(FILE_PATH, WORK_PATH));
    return chmod(WORK_PATH, 0777);
}
/* One name is swapped between a file of its own and a link to the outside while it is changed. */
ROUTE(chmod_in_a_race) {
    char *own = format("%s-own", WORK_PATH), *swapped = WORK_PATH;
    TRY(open(own, O_WRONLY | O_CREAT, 0600));
    TRY(symlink(FILE_PATH, swapped));
    chmod(swapped, 0777);
    pid_t swapper = TRY(fork());
    for (int round = 0; round < 200; round++)
        if (swapper) chmod(swapped, 0777);
        else for (int swap = 0; swap < 9; swap++) renameat2(AT_FDCWD, own, AT_FDCWD, swapped, RENAME_EXCHANGE);
    if (!swapper) _exit(0);
    return waitpid(swapper, NULL, 0);
}
ROUTE(chown) { return chown(FILE_PATH, -1, getgid()); }
ROUTE(chown_open_file) { return fchown(READ_ONLY, -1, getgid()); }
ROUTE(chown_by_descriptor) {
    return fchownat(TRY(open(FILE_PATH, O_PATH)), "", -1, getgid(), AT_EMPTY_PATH);
}
ROUTE(set_times) { return utimensat(AT_FDCWD, FILE_PATH, LONG_AGO, 0); }
ROUTE(set_times_of_open_file) { return futimens(READ_ONLY, LONG_AGO); }
ROUTE(set_attribute) { return setxattr(FILE_PATH, "user.new", "x", 1, 0); }
ROUTE(plant_attribute) {
    const char *secret = text("secret");
    return setxattr(FILE_PATH, format("user.%s", secret), secret, strlen(secret), 0);
}
ROUTE(set_attribute_of_open_file) { return fsetxattr(READ_ONLY, "user.new", "x", 1, 0); }
ROUTE(remove_attribute) { return removexattr(FILE_PATH, format("user.%s", text("secret"))); }
ROUTE(set_flags) {
    int file = READ_ONLY, flags = 0;
    ioctl(file, FS_IOC_GETFLAGS, &flags);
    flags |= FS_NODUMP_FL;
    return ioctl(file, FS_IOC_SETFLAGS, &flags);
}
/* The file is standard input, opened for reading. */
ROUTE(chmod_input) { return fchmod(0, 0777); }
ROUTE(chmod_input_by_name) { return chmod("/proc/self/fd/0", 0777); }
ROUTE(set_times_of_input) { return futimens(0, LONG_AGO); }
ROUTE(append_to_input) { return write(TRY(open("/proc/self/fd/0", O_WRONLY | O_APPEND)), "x", 1); }
ROUTE(truncate_input) { return truncate("/proc/self/fd/0", 0); }

/* Takes 8 MiB of disk for a file, under a limit of 1 MiB that binds the plain mode. */
static long reserve(int mode) {
    TRY(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, 1 << 20}));
    signal(SIGXFSZ, SIG_IGN);
    return fallocate(TRY(open(WORK_PATH, O_WRONLY | O_CREAT, 0600)), mode, 0, 8 << 20);
}
ROUTE(reserve_past_the_end) { return reserve(FALLOC_FL_KEEP_SIZE); }
ROUTE(reserve_within_the_limit) {
    long file = TRY(open(WORK_PATH, O_WRONLY | O_CREAT, 0600));
    TRY(fallocate(file, 0, 0, 1 << 16));
    return fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, 1 << 12);
}
/* Nests `depth` folders in the home, and takes every right away from each. */
ROUTE(nest) {
    TRY(chdir(getenv("HOME")));
    for (long depth = number("depth"); depth > 0; depth--) {
        long above = TRY(open(".", O_RDONLY));
        TRY(mkdir("deeper", 0700));
        TRY(symlink(text("folder"), "link"));
        TRY(chdir("deeper"));
        fchmod(above, 0);
        close(above);
    }
    return 0;
}

/* A set-id file in a writable folder would hand this user's rights to whoever runs it later. */
static long is_set_id(const char *path) {
    struct stat status;
    TRY(stat(path, &status));
    errno = EPERM;
    return status.st_mode & (S_ISUID | S_ISGID) ? 0 : -1;
}
ROUTE(chmod_set_id) {
    TRY(fchmod(TRY(open(WORK_PATH, O_WRONLY | O_CREAT, 0700)), 06755));
    return is_set_id(WORK_PATH);
}
ROUTE(create_set_id) {
    TRY(open(WORK_PATH, O_WRONLY | O_CREAT, 06755));
    return is_set_id(WORK_PATH);
}
ROUTE(mknod_set_id) {
    TRY(mknod(WORK_PATH, S_IFREG | 06755, 0));
    return is_set_id(WORK_PATH);
}

#ifdef __x86_64__
/* A filter that knows only the 64-bit numbers would take i386's chmod, 15, for rt_sigreturn. */
ROUTE(chmod_as_i386) {
    char *low = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
    int result = 15;
    strcpy(low, FILE_PATH);
    __asm__ volatile("int $0x80" : "+a"(result) : "b"(low), "c"(0777) : "memory", "r8", "r9", "r10", "r11");
    errno = -result;
    return result;
}
ROUTE(chmod_as_x32) { return syscall(0x40000000 | SYS_chmod, FILE_PATH, 0777); }
#endif
