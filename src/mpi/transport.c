#include "mpi/transport.h"

#include <limits.h>
#include <mpi.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

// Short beside the end of a run, and long enough to leave the core to a rank that still works.
enum { STOP_POLL_MICROSECONDS = 200 };

typedef struct Transfer {
  struct Transfer *next;
  MPI_Request request;
  void *message;
} Transfer;

static Transfer *oldest_sent, *newest_sent, arriving;

static bool start(int *own, int *count) {
  int provided = 0;
  return MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided) == MPI_SUCCESS &&
         MPI_Comm_rank(MPI_COMM_WORLD, own) == MPI_SUCCESS &&
         MPI_Comm_size(MPI_COMM_WORLD, count) == MPI_SUCCESS && provided >= MPI_THREAD_SERIALIZED;
}

static bool is_complete(MPI_Request *request) {
  int flag = 0;
  MPI_Test(request, &flag, MPI_STATUS_IGNORE);
  return flag;
}

// A synchronous send completes only once it has been received, which `stop` relies on.
static bool send_message(int to, void *message, size_t words) {
  Transfer *transfer = words <= INT_MAX ? calloc(1, sizeof *transfer) : NULL;
  if (!transfer) return false;
  transfer->message = message;
  MPI_Issend(message, (int)words, MPI_UINT64_T, to, 0, MPI_COMM_WORLD, &transfer->request);
  if (oldest_sent)
    newest_sent->next = transfer;
  else
    oldest_sent = transfer;
  newest_sent = transfer;
  return true;
}

static void free_sent(void) {
  while (oldest_sent && is_complete(&oldest_sent->request)) {
    Transfer *sent = oldest_sent;
    oldest_sent = sent->next;
    free(sent->message);
    free(sent);
  }
}

static bool start_receiving(void) {
  int is_there = 0, words = 0;
  MPI_Status status;
  // A probe may look first and fetch afterwards, so that only the next one sees a new message.
  MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &is_there, &status);
  if (!is_there) MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &is_there, &status);
  if (!is_there) return true;
  MPI_Get_count(&status, MPI_UINT64_T, &words);
  arriving.message = malloc((size_t)words * sizeof(uint64_t));
  if (!arriving.message) return false;
  MPI_Irecv(arriving.message, words, MPI_UINT64_T, status.MPI_SOURCE, 0, MPI_COMM_WORLD,
            &arriving.request);
  return true;
}

static bool receive_message(void **message) {
  *message = NULL;
  free_sent();
  if (!arriving.message && !start_receiving()) return false;
  if (arriving.message && is_complete(&arriving.request)) {
    *message = arriving.message;
    arriving.message = NULL;
  }
  return true;
}

static bool is_busy(void) {
  return oldest_sent || arriving.message;
}

static void drop_message(void) {
  void *message = NULL;
  receive_message(&message);
  if (!message) usleep(STOP_POLL_MICROSECONDS);
  free(message);
}

// MPI must not end with a message in flight: the consensus of Hoefler, Siebert and Lumsdaine
// (2010).
static void stop(void) {
  while (oldest_sent) drop_message();
  MPI_Request barrier;
  MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
  while (!is_complete(&barrier) || arriving.message) drop_message();
  MPI_Finalize();
}

static void abort_all(int status) {
  MPI_Abort(MPI_COMM_WORLD, status);
}

__attribute__((visibility("default"))) const Transport dpwb_transport = {
    .start = start,
    .send = send_message,
    .receive = receive_message,
    .is_busy = is_busy,
    .stop = stop,
    .abort = abort_all,
};
