// Loads arbitrary bytes as a saved model. A refusal must be dpwb's own, and whatever is accepted
// must print, predict, draw rows and survive being saved and loaded again.
#include "bindings/modules.h"
#include <lauxlib.h>
#include <lualib.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The checksum is optional, and would stop nearly every input before its values are read.
static const char CHECK[] =
    "local saved = require 'dpwb.mixture.saved'\n"
    "local document = require 'dpwb.mixture.document'\n"
    "require('dpwb').threads(1)\n"
    "local function attempt(...)\n"
    "  local is_done, result = pcall(...)\n"
    "  if not is_done and result:find 'dpwb:lua/[%w_/]+%.lua:%d+:' then error(result, 0) end\n"
    "  return is_done and result\n"
    "end\n"
    "local function use(fit)\n"
    "  local x = fit:sample(3, { seed = 1 })\n"
    "  return tostring(fit.components[1]) .. tostring(fit:predict(x)) .. tostring(fit:impute(x))\n"
    "end\n"
    "return function(contents)\n"
    "  if #contents % 8 > 0 then contents = contents:gsub('\"checksum\": \"%x*\",', '') end\n"
    "  local fit = attempt(document.decode, contents, 'fuzz')\n"
    "  if not fit then return end\n"
    "  local text = saved.encode(fit)\n"
    "  local again = document.decode(text, 'saved again')\n"
    "  assert(saved.encode(again) == text and tostring(again) == tostring(fit), text)\n"
    "  assert(attempt(use, fit) == attempt(use, again), text)\n"
    "end\n";

// Most of the loader is Lua, whose lines reach libFuzzer through these.
__attribute__((used, section("__libfuzzer_extra_counters"))) static uint8_t line_counts[1 << 16];

static void count_line(lua_State *L, lua_Debug *frame) {
  lua_getinfo(L, "S", frame);
  size_t function = 31 * frame->srclen + (size_t)frame->lastlinedefined;
  line_counts[(509 * function + (size_t)frame->currentline) % sizeof line_counts] = 1;
}

static void require_ok(lua_State *L, int status) {
  if (status == LUA_OK) return;
  fprintf(stderr, "%s\n", lua_tostring(L, -1));
  abort();
}

static lua_State *start(void) {
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  modules_register(L);
  require_ok(L, luaL_dostring(L, CHECK));
  lua_sethook(L, count_line, LUA_MASKLINE, 0);
  return L;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) { // NOLINT: libFuzzer's name
  static lua_State *L;
  if (!L) L = start();
  lua_pushvalue(L, -1);
  lua_pushlstring(L, (const char *)bytes, size);
  require_ok(L, lua_pcall(L, 1, 0, 0));
  return 0;
}

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t most); // NOLINT: libFuzzer's name

// Most changes of bytes only break the JSON, so every other mutation replaces a whole value.
// NOLINTNEXTLINE: libFuzzer's name
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t most, unsigned seed) {
  static const char *const values[] = {
      "0",        "1",       "2",         "-1",        "0.5",
      "1e308",    "1e150",   "1e-150",    "5e-324",    "9223372036854775807",
      "null",     "true",    "[]",        "{}",        "[1]",
      "[[1]]",    "1,1",     "{\"a\":1}", "\"\"",      "\"\\u0000\"",
      "\"E\"",    "\"VVV\"", "\"all\"",   "\"mmtfa\"", "\"teigen\"",
      "\"name\"", "\"df\"",  "\"noise\"",
  };
  if (seed % 2 || size == 0) return LLVMFuzzerMutate(bytes, size, most);
  const char *value = values[seed / 2 % (sizeof values / sizeof *values)];
  size_t start = seed / 64 % size, end = start, length = strlen(value);
  while (start > 0 && !strchr(",:[]{}", bytes[start - 1])) start--;
  while (end < size && !strchr(",:[]{}", bytes[end])) end++;
  if (size - (end - start) + length > most) return size;
  memmove(bytes + start + length, bytes + end, size - end);
  for (size_t i = 0; i < length; i++) bytes[start + i] = value[i];
  return size - (end - start) + length;
}
