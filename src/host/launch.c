// How a rank of an MPI run starts and ends.
#include "bindings/binding.h"
#include "bindings/session.h"
#include "host/host.h"
#include "host/launcher.h"
#include "host/mailbox.h"
#include "kernels/kernels.h"
#include <cblas.h>
#include <dlfcn.h>
#include <lauxlib.h>
#include <libgen.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The seconds of silence after which a rank counts as lost: longer than a node's usual stalls.
enum { USUAL_PATIENCE = 120 };

static const Ranks *ranks;

// The others end without a word, or the launcher would kill rank 0 before it has spoken.
static _Noreturn void refuse(Launch launch, const char *reason) {
  if (launch.own > 0) _exit(EXIT_SUCCESS);
  fprintf(stderr, "dpwb: cannot run on %d ranks: %s (DPWB_MPI=off runs each process on its own)\n",
          launch.count, reason);
  _exit(EXIT_FAILURE);
}

// The plug-in lies beside the program where that was built, and among the libraries once installed.
static const Transport *load_transport(Launch launch) {
  char program[PATH_MAX] = {0}, own_path[2 * PATH_MAX];
  const char *folder =
      readlink("/proc/self/exe", program, PATH_MAX - 1) > 0 ? dirname(program) : ".";
  snprintf(own_path, sizeof own_path, "%s/dpwb-mpi.so", folder);
  if (access(own_path, F_OK) != 0)
    snprintf(own_path, sizeof own_path, "%s/../lib/dpwb/dpwb-mpi.so", folder);
  const char *chosen = getenv("DPWB_MPI");
  if (!chosen && access(own_path, F_OK) != 0)
    refuse(launch, "this dpwb was built or installed without its MPI plug-in");
  void *plugin = dlopen(chosen ? chosen : own_path, RTLD_NOW | RTLD_GLOBAL);
  const Transport *transport = plugin ? dlsym(plugin, TRANSPORT_SYMBOL) : NULL;
  if (!transport) refuse(launch, dlerror());
  return transport;
}

typedef struct {
  char host[HOST_NAME_MAX + 1];
  char arithmetic[64];
  cpu_set_t cores;
} Placement;

// Ranks repeat one another's small computations, and must get the same bits from them.
static void check_arithmetic(const Placement *first, const Placement *other) {
  if (strcmp(first->arithmetic, other->arithmetic) == 0) return;
  char message[RUN_MESSAGE_SIZE];
  snprintf(message, sizeof message,
           "the ranks would round differently: one runs %s on %s, and another %s on %s; use nodes "
           "of one kind, or set DPWB_ARCH and OPENBLAS_CORETYPE to what all of them have",
           first->arithmetic, first->host, other->arithmetic, other->host);
  mailbox_fail(EXIT_FAILURE, message);
}

// Ranks that may run on the same cores divide them.
static void compare_places(Run *run) {
  Placement own = {0};
  snprintf(own.arithmetic, sizeof own.arithmetic, "%s kernels with %s BLAS", kernels()->name,
           openblas_get_corename());
  gethostname(own.host, sizeof own.host - 1);
  sched_getaffinity(0, sizeof own.cores, &own.cores);
  SCOPED_BUFFER Buffer places = {0};
  ranks_append(ranks, &places, &own, sizeof own);
  ranks_join(run, ranks_meeting("the start", 0), &places);
  int neighbors = 0;
  for (Placement *other = places.data; other < (Placement *)places.data + ranks->count; other++) {
    check_arithmetic(places.data, other);
    CPU_AND(&other->cores, &other->cores, &own.cores);
    neighbors += strcmp(other->host, own.host) == 0 && CPU_COUNT(&other->cores) > 0;
  }
  if (neighbors > 1 && !getenv("OMP_NUM_THREADS"))
    run->threads = run->threads > neighbors ? run->threads / neighbors : 1;
}

static void leave(int status, void *unused) {
  (void)unused;
  int exit_code = status & UCHAR_MAX; // all that the parent sees of it
  if (exit_code) mailbox_fail(exit_code, "");
  Run run = {.ranks = ranks};
  SCOPED_BUFFER Buffer nothing = {0};
  fflush(NULL);
  ranks_join(&run, ranks_meeting("the end of the script", 0), &nothing);
  mailbox_close();
}

int launch_fail(lua_State *L) {
  if (ranks) mailbox_fail((int)luaL_checkinteger(L, 2), luaL_checkstring(L, 1));
  return 0;
}

int launch_foretell_failure(lua_State *L) {
  mailbox_foretell_failure((int)luaL_checkinteger(L, 2), luaL_checkstring(L, 1));
  return 0;
}

static const Ranks *open_ranks(Launch launch) {
  const Transport *transport = load_transport(launch);
  // A dpwb that the script starts is no rank, though it inherits the launcher's variables.
  setenv("DPWB_MPI", "off", true);
  const Ranks *found = mailbox_open(transport, launcher_number("DPWB_MPI_TIMEOUT", USUAL_PATIENCE));
  if (!found) refuse(launch, "this MPI library does not allow threads");
  if (found->count < launch.count)
    refuse(launch, "MPI does not see the other ranks: the launcher does not belong to the MPI that "
                   "dpwb was built with, or that MPI is broken, as Ubuntu 24.04's MPICH is");
  if (found->count > 1) return found;
  mailbox_close();
  return NULL;
}

int launch_join(lua_State *L) {
  Launch launch = launcher_find();
  if (!launch.is_rank) return 0;
  ranks = open_ranks(launch);
  if (!ranks) return 0;
  on_exit(leave, NULL);
  session_get(L)->ranks = ranks;
  Run *run = session_run(L);
  run->ranks = ranks;
  if (ranks->own > 0) {
    run->progress = NULL;
    output_silence();
  }
  setvbuf(stdout, NULL, _IOLBF, 0); // a launcher's pipe would hold back a long run's output
  compare_places(run);
  binding_require(L, "dpwb.ranks.install");
  lua_call(L, 0, 0);
  return 0;
}
