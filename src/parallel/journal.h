// A checkpoint file: a head that says whose it is, then finished results in the order they came.
// Each record has a checksum, so a file that was cut at any byte loses only its last record.
#pragma once

#include "base/buffer.h"
#include "base/run.h"
#include <pthread.h>
#include <stdint.h>

typedef struct {
  uint64_t checksum; // of the rest, and of the bytes
  uint64_t chapter;  // the list of tasks that it belongs to
  uint64_t index, size;
} JournalRecord;

typedef struct Journal {
  // The caller sets these. `warn` hears when results cannot be saved, on any thread.
  const char *path;
  void (*warn)(const char *message);
  double seconds_between_syncs;
  uint64_t chapter; // that of the next list of tasks

  bool is_open, is_failing;
  int descriptor;
  Buffer found;   // the file's sound records when it was opened; the first is the head
  Buffer unsaved; // records that the disk has not taken yet
  size_t saved_size;
  // A thread brings the records to the disk, as the next one may be hours away.
  pthread_t syncer;
  pthread_mutex_t lock;
  pthread_cond_t closing;
  bool has_syncer, is_unsynced;
} Journal;

// Opens or creates the file, and locks it. A file of any other kind is refused and left as it is.
// One that may not be written still gives its records.
Status journal_open(Run *run, Journal *journal);

// The bytes of the next record that was found, or NULL after the last. `cursor` starts at 0.
const char *journal_read(const Journal *journal, size_t *cursor, JournalRecord *record);

// Atomically replaces the file by one with this head and no results.
Status journal_restart(Run *run, Journal *journal, const void *head, size_t size);

// Appends a record, from any thread. If the disk is full the work goes on, and the record is saved
// with a later one.
void journal_add(Journal *journal, uint64_t chapter, size_t index, const void *bytes, size_t size);

// Accepts a journal in any state.
void journal_close(Journal *journal);
