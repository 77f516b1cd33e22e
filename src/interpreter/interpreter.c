#include "interpreter/interpreter.h"

#include "bindings/modules.h"
#include <lualib.h>

void interpreter_prepare(lua_State *L) {
  luaL_openlibs(L);
  modules_register(L);
  ordered_install(L);
  math_random_install(L);
}
