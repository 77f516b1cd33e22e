#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
  MOST_LINKS = 40,      // as in Linux
  MOST_ATTEMPTS = 1000, // at a name that no killed process of the same number has left behind
  MOST_WRITERS = 64,    // at once, whose files a signal removes; a script has one
};

// The signals that end a process, less those of a crash.
static const int FATAL_SIGNALS[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGPIPE,
                                    SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ};

static _Atomic(const char *) temporaries[MOST_WRITERS];
static atomic_bool is_guest;

static void swap_temporary(const char *before, const char *after) {
  for (int i = 0; i < MOST_WRITERS; i++) {
    const char *expected = before;
    if (atomic_compare_exchange_strong(&temporaries[i], &expected, after)) return;
  }
}

void file_remove_temporaries(void) {
  for (int i = 0; i < MOST_WRITERS; i++) {
    const char *path = temporaries[i];
    if (path) unlink(path);
  }
}

// The default action is back by now, and takes the signal once this returns.
static void on_fatal_signal(int number) {
  file_remove_temporaries();
  raise(number);
}

static void watch_exit(void) {
  atexit(file_remove_temporaries);
}

void file_leave_signals_alone(void) {
  is_guest = true;
}

static void watch_for_the_end(void) {
  if (is_guest) return;
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, watch_exit);
  struct sigaction own = {.sa_handler = on_fatal_signal, .sa_flags = SA_RESETHAND}, before;
  for (size_t i = 0; i < sizeof FATAL_SIGNALS / sizeof *FATAL_SIGNALS; i++) {
    sigaction(FATAL_SIGNALS[i], NULL, &before);
    if (before.sa_handler == SIG_DFL) sigaction(FATAL_SIGNALS[i], &own, NULL);
  }
}

static void forget_temporary(FileWriter *writer) {
  swap_temporary(writer->temporary, NULL);
  writer->temporary[0] = '\0';
}

static Status fail(Run *run, const FileWriter *writer) {
  return run_fail(run, STATUS_IO, "cannot write %s: %s", writer->path, strerror(errno));
}

// Puts `name` in place of the last part of `path`, or of all of it if the name is absolute.
static bool replace_name(char *path, const char *name) {
  const char *slash = strrchr(path, '/');
  size_t kept = slash && name[0] != '/' ? (size_t)(slash - path) + 1 : 0;
  errno = ENAMETOOLONG;
  return (size_t)snprintf(path + kept, PATH_MAX - kept, "%s", name) < PATH_MAX - kept;
}

// Unlike realpath, this follows a link to a file that does not exist yet.
static bool find_target(FileWriter *writer) {
  if (!replace_name(writer->target, writer->path)) return false;
  for (int i = 0; i < MOST_LINKS; i++) {
    char link[PATH_MAX] = {0};
    if (readlink(writer->target, link, sizeof link - 1) < 0) return true;
    if (!replace_name(writer->target, link)) return false;
  }
  errno = ELOOP;
  return false;
}

// Unlike mkstemp, this lets the umask decide a new file's mode.
static int open_temporary(FileWriter *writer, mode_t mode) {
  if (!find_target(writer)) return -1;
  watch_for_the_end();
  char path[PATH_MAX], name[64];
  memcpy(path, writer->target, sizeof path);
  for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
    snprintf(name, sizeof name, ".dpwb-%ld-%d.tmp", (long)getpid(), attempt);
    if (!replace_name(path, name)) return -1;
    memcpy(writer->temporary, path, sizeof path);
    swap_temporary(NULL, writer->temporary); // first, as a signal may come during the call
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor >= 0) return descriptor;
    forget_temporary(writer);
    if (errno != EEXIST) return -1;
  }
  return -1;
}

static int open_existing(FileWriter *writer, const struct stat *file) {
  for (int output = STDOUT_FILENO; output <= STDERR_FILENO; output++) {
    struct stat own;
    if (fstat(output, &own) == 0 && own.st_dev == file->st_dev && own.st_ino == file->st_ino)
      return fcntl(output, F_DUPFD_CLOEXEC, 0);
  }
  if (!S_ISREG(file->st_mode)) return open(writer->path, O_WRONLY | O_CLOEXEC);
  if (access(writer->path, W_OK) != 0) return -1;
  int descriptor = open_temporary(writer, S_IRUSR | S_IWUSR);
  if (descriptor < 0) return -1;
  // Neither is fatal: some file systems have no owners or modes.
  if (fchown(descriptor, file->st_uid, file->st_gid) != 0)
    (void)!fchown(descriptor, (uid_t)-1, file->st_gid);
  fchmod(descriptor, file->st_mode & ACCESSPERMS);
  return descriptor;
}

Status file_begin(Run *run, FileWriter *writer, const char *path) {
  *writer = (FileWriter){.path = path};
  struct stat file;
  writer->descriptor =
      stat(path, &file) == 0 ? open_existing(writer, &file) : open_temporary(writer, DEFFILEMODE);
  writer->is_open = writer->descriptor >= 0;
  return writer->is_open ? STATUS_OK : fail(run, writer);
}

Status file_append(Run *run, FileWriter *writer, const void *bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t written = write(writer->descriptor, (const char *)bytes + done, size - done);
    if (written >= 0)
      done += (size_t)written;
    else if (errno != EINTR)
      return fail(run, writer);
    else if (run_poll(run))
      return STATUS_CANCELLED;
  }
  return STATUS_OK;
}

// The new name lasts only once its folder is on the disk. The file is in place by now, so a folder
// that cannot be read or flushed is no failure.
static void sync_folder(char *path) {
  int folder = replace_name(path, ".") ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
  if (folder < 0) return;
  fsync(folder);
  close(folder);
}

Status file_commit(Run *run, FileWriter *writer) {
  bool replaces = writer->temporary[0] != '\0';
  if (replaces && fsync(writer->descriptor) != 0) return fail(run, writer);
  writer->is_open = false;
  if (close(writer->descriptor) != 0) return fail(run, writer);
  if (!replaces) return STATUS_OK;
  if (rename(writer->temporary, writer->target) != 0) return fail(run, writer);
  forget_temporary(writer);
  sync_folder(writer->target);
  return STATUS_OK;
}

void file_release(FileWriter *writer) {
  if (writer->is_open) close(writer->descriptor);
  if (writer->temporary[0]) unlink(writer->temporary);
  writer->is_open = false;
  forget_temporary(writer);
}

Status file_replace(Run *run, const char *path, const void *bytes, size_t size) {
  FileWriter writer;
  Status status = file_begin(run, &writer, path);
  if (!status) status = file_append(run, &writer, bytes, size);
  if (!status) status = file_commit(run, &writer);
  file_release(&writer);
  return status;
}

Status file_check_writable(Run *run, const char *path) {
  struct stat file;
  if (stat(path, &file) == 0 && !S_ISREG(file.st_mode) && !S_ISDIR(file.st_mode)) return STATUS_OK;
  FileWriter writer;
  Status status = file_begin(run, &writer, path);
  file_release(&writer);
  return status;
}

static bool is_same_node(const char *a, const char *b, mode_t kind) {
  struct stat first, second;
  return stat(a, &first) == 0 && stat(b, &second) == 0 && (first.st_mode & S_IFMT) == kind &&
         first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

bool file_is_same(const char *path, const char *other) {
  if (access(path, F_OK) == 0) return is_same_node(path, other, S_IFREG);
  FileWriter first = {.path = path}, second = {.path = other};
  return find_target(&first) && find_target(&second) &&
         strcmp(basename(first.target), basename(second.target)) == 0 &&
         replace_name(first.target, ".") && replace_name(second.target, ".") &&
         is_same_node(first.target, second.target, S_IFDIR);
}
