#include "parallel/journal.h"

#include "base/file.h"
#include "parallel/threads.h"
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#define XXH_INLINE_ALL // one library less to load at start-up
#include <xxhash.h>

static const char TITLE[] = "dpwb checkpoint\n";
enum { TITLE_SIZE = sizeof TITLE - 1 };

// Two seconds in all, as a run that has just been killed may hold the lock a moment longer.
enum { LOCK_ATTEMPTS = 200, MICROSECONDS_PER_ATTEMPT = 10000 };

static Status fail(Run *run, const Journal *journal, const char *reason) {
  return run_fail(run, STATUS_IO, "cannot use the checkpoint %s: %s", journal->path, reason);
}

static uint64_t checksum_of(JournalRecord record, const void *bytes) {
  record.checksum = 0;
  return XXH3_64bits_withSeed(bytes, record.size, XXH3_64bits(&record, sizeof record));
}

static bool append_record(Buffer *buffer, JournalRecord record, const void *bytes) {
  record.checksum = checksum_of(record, bytes);
  return buffer_reserve(buffer, sizeof record + record.size) &&
         buffer_append(buffer, &record, sizeof record) && buffer_append(buffer, bytes, record.size);
}

const char *journal_read(const Journal *journal, size_t *cursor, JournalRecord *record) {
  size_t start = TITLE_SIZE + *cursor + sizeof *record;
  if (start > journal->found.size) return NULL;
  const char *bytes = (const char *)journal->found.data + start;
  memcpy(record, bytes - sizeof *record, sizeof *record);
  if (record->size > journal->found.size - start) return NULL;
  *cursor += sizeof *record + record->size;
  return bytes;
}

// Some file systems have no locks, which is no failure.
static Status open_and_lock(Run *run, Journal *journal) {
  journal->descriptor = open(journal->path, O_RDWR | O_CREAT | O_CLOEXEC, DEFFILEMODE);
  bool is_read_only = journal->descriptor < 0 && (errno == EACCES || errno == EROFS) &&
                      access(journal->path, F_OK) == 0;
  if (is_read_only) journal->descriptor = open(journal->path, O_RDONLY | O_CLOEXEC);
  journal->is_open = journal->descriptor >= 0;
  if (!journal->is_open) return fail(run, journal, strerror(errno));
  int lock = is_read_only ? LOCK_SH : LOCK_EX;
  for (int attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
    if (flock(journal->descriptor, lock | LOCK_NB) == 0 || errno != EWOULDBLOCK) return STATUS_OK;
    usleep(MICROSECONDS_PER_ATTEMPT);
  }
  return fail(run, journal, "another run is using it");
}

static Status read_up_to(Run *run, Journal *journal, size_t size) {
  Buffer *found = &journal->found;
  while (found->size < size) {
    char *room = buffer_reserve(found, size - found->size);
    if (!room) return run_out_of_memory(run);
    ssize_t count = read(journal->descriptor, room, size - found->size);
    if (count <= 0) return fail(run, journal, count ? strerror(errno) : "it is changing");
    found->size += count;
  }
  return STATUS_OK;
}

static Status read_file(Run *run, Journal *journal) {
  struct stat file;
  if (fstat(journal->descriptor, &file) != 0) return fail(run, journal, strerror(errno));
  if (!S_ISREG(file.st_mode)) return fail(run, journal, "it is not a regular file");
  size_t size = file.st_size, title_size = size < TITLE_SIZE ? size : TITLE_SIZE;
  Status status = read_up_to(run, journal, title_size);
  if (!status && title_size && memcmp(journal->found.data, TITLE, title_size) != 0)
    return fail(run, journal, "the file exists, and is not a checkpoint");
  return status ? status : read_up_to(run, journal, size);
}

// The size of the title and of the records before the first that is cut short or damaged.
static size_t sound_size(const Journal *journal) {
  size_t sound = 0, cursor = 0;
  JournalRecord record;
  for (;;) {
    const char *bytes = journal_read(journal, &cursor, &record);
    if (!bytes || record.checksum != checksum_of(record, bytes)) return sound;
    sound = TITLE_SIZE + cursor;
  }
}

static bool save(Journal *journal) {
  Buffer *unsaved = &journal->unsaved;
  while (unsaved->size > 0) {
    ssize_t count =
        pwrite(journal->descriptor, unsaved->data, unsaved->size, (off_t)journal->saved_size);
    if (count <= 0) return false;
    journal->is_unsynced = true;
    journal->saved_size += count;
    unsaved->size -= count;
    memmove(unsaved->data, (char *)unsaved->data + count, unsaved->size);
  }
  return true;
}

static void warn_once(Journal *journal) {
  if (journal->is_failing) return;
  journal->is_failing = true;
  Run warning;
  run_fail(&warning, STATUS_IO,
           "cannot write the checkpoint %s: %s; the run goes on, and saves its work once it can",
           journal->path, strerror(errno == EBADF ? EACCES : errno));
  journal->warn(warning.message);
}

static void save_and_sync(Journal *journal) {
  save(journal);
  if (journal->is_unsynced && fdatasync(journal->descriptor) != 0) warn_once(journal);
  journal->is_unsynced = false;
}

static void *keep_syncing(void *context) {
  Journal *journal = context;
  pthread_mutex_lock(&journal->lock);
  while (journal->has_syncer) {
    thread_wait(&journal->closing, &journal->lock, journal->seconds_between_syncs);
    save_and_sync(journal);
  }
  save_and_sync(journal);
  pthread_mutex_unlock(&journal->lock);
  return NULL;
}

Status journal_open(Run *run, Journal *journal) {
  Status status = open_and_lock(run, journal);
  if (!status) status = read_file(run, journal);
  if (status) return status;
  journal->found.size = sound_size(journal);
  journal->saved_size = journal->found.size; // new records overwrite whatever follows
  pthread_mutex_init(&journal->lock, NULL);
  pthread_cond_init(&journal->closing, NULL);
  pthread_mutex_lock(&journal->lock);
  journal->has_syncer = thread_start(&journal->syncer, keep_syncing, journal);
  pthread_mutex_unlock(&journal->lock);
  return journal->has_syncer ? STATUS_OK : run_out_of_memory(run);
}

Status journal_restart(Run *run, Journal *journal, const void *head, size_t size) {
  SCOPED_BUFFER Buffer contents = {0};
  if (!buffer_append(&contents, TITLE, TITLE_SIZE) ||
      !append_record(&contents, (JournalRecord){.size = size}, head))
    return run_out_of_memory(run);
  Status status = file_replace(run, journal->path, contents.data, contents.size);
  if (status) return status;
  pthread_mutex_lock(&journal->lock);
  close(journal->descriptor);
  journal->saved_size = contents.size;
  journal->unsaved.size = 0;
  journal->is_unsynced = false;
  status = open_and_lock(run, journal);
  pthread_mutex_unlock(&journal->lock);
  return status;
}

void journal_add(Journal *journal, uint64_t chapter, size_t index, const void *bytes, size_t size) {
  JournalRecord record = {.chapter = chapter, .index = index, .size = size};
  pthread_mutex_lock(&journal->lock);
  if (!append_record(&journal->unsaved, record, bytes) || !save(journal)) warn_once(journal);
  pthread_mutex_unlock(&journal->lock);
}

static void stop_syncing(Journal *journal) {
  pthread_mutex_lock(&journal->lock);
  journal->has_syncer = false;
  pthread_cond_signal(&journal->closing);
  pthread_mutex_unlock(&journal->lock);
  pthread_join(journal->syncer, NULL);
}

void journal_close(Journal *journal) {
  if (journal->has_syncer) stop_syncing(journal);
  if (journal->is_open) close(journal->descriptor);
  buffer_release(&journal->found);
  buffer_release(&journal->unsaved);
  *journal = (Journal){0};
}
