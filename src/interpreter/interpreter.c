#include "interpreter/interpreter.h"

#include "bindings/modules.h"
#include <lualib.h>
#include <stdlib.h>

// A search takes and frees a workspace for each task, and to map its pages anew costs a fifth of a
// short task. Once glibc has freed a block of up to 32 MB, it keeps blocks of that size for reuse,
// unless the host has set limits of its own.
static void keep_freed_memory(void) {
  enum { BLOCK_BYTES = 31 << 20 };
  void *volatile block = malloc(BLOCK_BYTES);
  free(block);
}

void interpreter_prepare(lua_State *L) {
  keep_freed_memory();
  luaL_openlibs(L);
  modules_register(L);
  ordered_install(L);
  math_random_install(L);
}
