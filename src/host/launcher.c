#include "host/launcher.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// The variables in which a launcher tells a process its number, and the number of ranks.
typedef struct {
  const char *own, *count;
  bool counts_one_node; // so a count of 1 does not mean that the rank is alone
  bool is_set_by_slurm; // srun sets these too
} Launcher;

// Slurm comes last, as the others may run inside one of its jobs.
static const Launcher LAUNCHERS[] = {
    {.own = "OMPI_COMM_WORLD_RANK", .count = "OMPI_COMM_WORLD_SIZE"},
    {.own = "PMI_RANK", .count = "PMI_SIZE", .is_set_by_slurm = true},
    {.own = "PMI_ID", .count = "MPI_LOCALNRANKS", .counts_one_node = true}, // mpiexec -pmi-port
    {.own = "SLURM_PROCID", .count = "SLURM_STEP_NUM_TASKS", .is_set_by_slurm = true},
};

int launcher_number(const char *variable, int fallback) {
  const char *text = getenv(variable);
  return text ? (int)strtol(text, NULL, 10) : fallback;
}

static bool has_terminal(void) {
  int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC);
  if (terminal < 0) return false;
  close(terminal);
  return true;
}

// What is typed in the shell of `srun --pty` inherits the variables of that shell's task. The ranks
// of a launcher that is typed there inherit them too, but have no terminal, and a line to their
// peers.
static bool is_typed_in_slurm_shell(void) {
  bool is_the_task = launcher_number("SLURM_TASK_PID", 0) == getpid();
  if (!getenv("SLURM_PTY_PORT") || is_the_task) return false;
  bool has_peers = getenv("PMI_RANK") || getenv("PMIX_RANK");
  return has_terminal() || !has_peers;
}

// A program that is itself the rank, such as Python, passes on the variables without the socket.
static bool has_lost_socket(void) {
  if (!getenv("PMI_FD")) return false;
  struct stat file;
  return fstat(launcher_number("PMI_FD", -1), &file) != 0 || !S_ISSOCK(file.st_mode);
}

static Launch read_launch(const Launcher *launcher) {
  Launch launch = {.own = launcher_number(launcher->own, 0),
                   .count = launcher_number(launcher->count, 1)};
  bool may_have_peers = launch.count > 1 || launcher->counts_one_node;
  bool only_inherits =
      launcher->is_set_by_slurm && (is_typed_in_slurm_shell() || has_lost_socket());
  launch.is_rank = may_have_peers && !only_inherits;
  return launch;
}

Launch launcher_find(void) {
  const char *choice = getenv("DPWB_MPI");
  if (choice && strcmp(choice, "off") == 0) return (Launch){.is_rank = false};
  for (size_t i = 0; i < sizeof LAUNCHERS / sizeof *LAUNCHERS; i++)
    if (getenv(LAUNCHERS[i].own) && getenv(LAUNCHERS[i].count)) return read_launch(&LAUNCHERS[i]);
  return (Launch){.is_rank = false};
}
