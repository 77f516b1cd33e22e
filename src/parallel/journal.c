#include "parallel/journal.h"

#include "base/file.h"
#include <errno.h>
#include <fcntl.h>
#include <omp.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#define XXH_INLINE_ALL // one library less to load at start-up
#include <xxhash.h>

static const char TITLE[] = "dpwb checkpoint\n";
enum { TITLE_SIZE = sizeof TITLE - 1, LOCK_ATTEMPTS = 200, MICROSECONDS_PER_ATTEMPT = 10000 };

// What a power cut may cost. A process that is killed loses nothing that it has written.
static const double SECONDS_BETWEEN_SYNCS = 5;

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

// A run that has just been killed may hold the lock a moment longer. Some file systems have none.
static Status open_and_lock(Run *run, Journal *journal) {
  journal->descriptor = open(journal->path, O_RDWR | O_CREAT | O_CLOEXEC, DEFFILEMODE);
  journal->is_open = journal->descriptor >= 0;
  if (!journal->is_open) return fail(run, journal, strerror(errno));
  for (int attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
    if (flock(journal->descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
      return STATUS_OK;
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

Status journal_open(Run *run, Journal *journal) {
  Status status = open_and_lock(run, journal);
  if (!status) status = read_file(run, journal);
  if (status) return status;
  size_t sound = 0, cursor = 0;
  JournalRecord record;
  for (const char *bytes; (bytes = journal_read(journal, &cursor, &record)); sound = cursor)
    if (record.checksum != checksum_of(record, bytes)) break;
  // New records overwrite whatever follows the sound ones.
  journal->found.size = journal->saved_size = sound ? TITLE_SIZE + sound : 0;
  journal->sync_time = omp_get_wtime();
  return STATUS_OK;
}

Status journal_restart(Run *run, Journal *journal, const void *head, size_t size) {
  SCOPED_BUFFER Buffer contents = {0};
  if (!buffer_append(&contents, TITLE, TITLE_SIZE) ||
      !append_record(&contents, (JournalRecord){.size = size}, head))
    return run_out_of_memory(run);
  Status status = file_replace(run, journal->path, contents.data, contents.size);
  if (status) return status;
  close(journal->descriptor);
  journal->saved_size = contents.size;
  journal->unsaved.size = 0;
  return open_and_lock(run, journal);
}

static bool save(Journal *journal) {
  Buffer *unsaved = &journal->unsaved;
  while (unsaved->size > 0) {
    ssize_t count =
        pwrite(journal->descriptor, unsaved->data, unsaved->size, (off_t)journal->saved_size);
    if (count <= 0) return false;
    journal->saved_size += count;
    unsaved->size -= count;
    memmove(unsaved->data, (char *)unsaved->data + count, unsaved->size);
  }
  if (omp_get_wtime() < journal->sync_time + SECONDS_BETWEEN_SYNCS) return true;
  journal->sync_time = omp_get_wtime();
  return fdatasync(journal->descriptor) == 0;
}

void journal_add(Journal *journal, uint64_t chapter, size_t index, const void *bytes, size_t size) {
  JournalRecord record = {.chapter = chapter, .index = index, .size = size};
  if ((append_record(&journal->unsaved, record, bytes) && save(journal)) || journal->is_failing)
    return;
  journal->is_failing = true;
  Run warning;
  run_fail(&warning, STATUS_IO,
           "cannot write the checkpoint %s: %s; the run goes on, and saves its work once it can",
           journal->path, strerror(errno));
  journal->warn(warning.message);
}

void journal_close(Journal *journal) {
  if (journal->is_open) {
    save(journal);
    close(journal->descriptor);
  }
  buffer_release(&journal->found);
  buffer_release(&journal->unsaved);
  *journal = (Journal){0};
}
