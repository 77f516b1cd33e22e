#include "parallel/journal.h"
#include "suite.h"
#include <semaphore.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { AN_HOUR = 3600 };

static sem_t data_syncs;
static int folder_syncs;

// These two stand in for the C library's.
int fdatasync(int descriptor) { // NOLINT(readability-inconsistent-declaration-parameter-name)
  (void)descriptor;
  return sem_post(&data_syncs);
}

int fsync(int descriptor) { // NOLINT(readability-inconsistent-declaration-parameter-name)
  struct stat file;
  if (fstat(descriptor, &file) == 0 && S_ISDIR(file.st_mode)) folder_syncs++;
  return 0;
}

static void start_with_one_record(Journal *journal) {
  static char path[] = "/tmp/dpwb-journal-XXXXXX";
  Run run = {0};
  sem_init(&data_syncs, 0, 0);
  close(mkstemp(path));
  journal->path = path;
  ck_assert_int_eq(journal_open(&run, journal), STATUS_OK);
  ck_assert_int_eq(journal_restart(&run, journal, "head", 4), STATUS_OK);
  unlink(path);
  journal_add(journal, 0, 0, "result", 6);
}

START_TEST(a_record_reaches_the_disk_though_no_other_follows) {
  Journal journal = {.seconds_between_syncs = 0.01};
  start_with_one_record(&journal);
  ck_assert_int_eq(sem_wait(&data_syncs), 0);
  journal_close(&journal);
}

START_TEST(the_new_name_reaches_the_disk_at_once_and_the_last_record_at_the_end) {
  Journal journal = {.seconds_between_syncs = AN_HOUR};
  start_with_one_record(&journal);
  ck_assert_int_eq(folder_syncs, 1);
  journal_close(&journal);
  ck_assert_int_eq(sem_trywait(&data_syncs), 0);
}

void add_tests(TCase *tests) {
  tcase_add_test(tests, a_record_reaches_the_disk_though_no_other_follows);
  tcase_add_test(tests, the_new_name_reaches_the_disk_at_once_and_the_last_record_at_the_end);
}
