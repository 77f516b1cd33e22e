// All that dpwb asks of MPI: to carry messages. It is a plug-in, so that the program neither needs
// nor loads an MPI library unless a launcher has started it.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// No two of these may run at once. Only `start` and `stop` wait, and one thread calls both.
typedef struct {
  bool (*start)(int *own, int *count);
  // Takes over `words` 8-byte words from malloc. False if there is no memory.
  bool (*send)(int to, void *message, size_t words);
  // Moves the transfers on. Sets *message to one that has arrived, from malloc, or to NULL.
  bool (*receive)(void **message);
  // Whether a transfer is under way, which needs further calls of `receive`.
  bool (*is_busy)(void);
  // Waits for all ranks to do the same, and drops what arrives meanwhile.
  void (*stop)(void);
  // Has the launcher kill all ranks.
  void (*abort)(int status);
} Transport;

// The name under which the plug-in exports its Transport.
#define TRANSPORT_SYMBOL "dpwb_transport"
