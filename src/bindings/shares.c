// dpwb.native.shares
#include "bindings/shares.h"

#include "base/blocks.h"
#include "base/ranks.h"
#include "bindings/binding.h"
#include "bindings/modules.h"
#include "bindings/session.h"
#include <string.h>

void shares_refuse(lua_State *L) {
  binding_fail(
      L, "this cannot run on a distributed frame, which takes select, drop, numeric, with, "
         "standardize, write_csv, mixture.fit, mixture.grid, dp.means, dp.mixture and predict");
}

Sequence *shares_test(lua_State *L, int index) {
  Sequence *sequence = sequence_find(L, index);
  if (sequence && sequence->share.ranks && !session_run(L)->ranks)
    binding_fail(L, "an item of dpwb.map stays on one rank, so it cannot use a distributed frame");
  return sequence;
}

static Sequence *check_any(lua_State *L, int index) {
  Sequence *sequence = shares_test(L, index);
  luaL_argexpected(L, sequence, index, "sequence");
  return sequence;
}

// The first row of a rank. Each has whole blocks, as evenly as that allows.
static size_t first_row(size_t total, const Ranks *ranks, int rank) {
  size_t blocks = divide_up(total, BLOCK_ROWS);
  size_t first = blocks * rank / (ranks ? ranks->count : 1) * BLOCK_ROWS;
  return first < total ? first : total;
}

static Share share_of(size_t total, const Ranks *ranks) {
  return (Share){first_row(total, ranks, ranks ? ranks->own : 0), total, ranks};
}

static size_t own_rows(Share share) {
  return first_row(share.total, share.ranks, share.ranks ? share.ranks->own + 1 : 1) - share.first;
}

const void *shares_values(lua_State *L, int index, Share share) {
  if (lua_isnoneornil(L, index)) return NULL;
  const Sequence *sequence = check_any(L, index);
  if (sequence->share.total) {
    if (sequence->share.total != share.total || sequence->share.ranks != share.ranks)
      shares_refuse(L);
    return sequence->values;
  }
  size_t items_per_row = share.total ? sequence->length / share.total : 0;
  return (char *)sequence->values + share.first * items_per_row * sequence_row_size(sequence);
}

const void *shares_field(lua_State *L, int index, const char *key, Share share) {
  lua_getfield(L, index, key);
  const void *values = shares_values(L, -1, share);
  lua_pop(L, 1);
  return values;
}

Sequence *shares_push_own(lua_State *L, int index, Share share) {
  void *values = (void *)shares_values(L, index, share);
  Sequence *own = sequence_push_view(L, index);
  own->values = values;
  own->length = own_rows(share);
  return own;
}

// Of the list of columns at `index`: that of any that is distributed.
static Share common_share(lua_State *L, int index) {
  Share share = {0};
  for (lua_Integer j = luaL_len(L, index); j > 0 && !share.total; j--, lua_pop(L, 1)) {
    lua_geti(L, index, j);
    share = check_any(L, -1)->share;
  }
  return share;
}

static void push_own_columns(lua_State *L, int index, Share share) {
  lua_newtable(L);
  for (lua_Integer j = 1; j <= luaL_len(L, index); j++, lua_pop(L, 1)) {
    lua_geti(L, index, j);
    shares_push_own(L, -1, share);
    lua_rawseti(L, -3, j);
  }
}

Dataset shares_dataset(lua_State *L, int index, Arena *arena) {
  int top = lua_gettop(L), columns = top + 1;
  index = lua_absindex(L, index);
  lua_getfield(L, index, "columns");
  Share share = common_share(L, columns);
  if (share.total) {
    lua_newtable(L);
    push_own_columns(L, columns, share);
    lua_setfield(L, -2, "columns");
    lua_getfield(L, index, "center");
    lua_setfield(L, -2, "center");
    lua_getfield(L, index, "scale");
    lua_setfield(L, -2, "scale");
  }
  Dataset data = dataset_check(L, share.total ? -1 : index, arena);
  data.share = share;
  lua_settop(L, top);
  return data;
}

void shares_mark(lua_State *L, int index, Share share) {
  index = lua_absindex(L, index);
  Sequence *sequence = sequence_find(L, index);
  if (sequence) sequence->share = share;
  if (!lua_istable(L, index)) return;
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) shares_mark(L, -1, share);
}

typedef struct {
  size_t first;
  char rows[];
} Block;

static Block *last_block(lua_State *L, int index, size_t row_size) {
  lua_getiuservalue(L, index, SEQUENCE_LAST_BLOCK);
  Block *block = lua_touserdata(L, -1);
  lua_pop(L, 1);
  if (block) return block;
  block = lua_newuserdatauv(L, sizeof *block + BLOCK_ROWS * row_size, 0);
  block->first = SIZE_MAX;
  lua_setiuservalue(L, index, SEQUENCE_LAST_BLOCK);
  return block;
}

const void *shares_fetch(lua_State *L, int index, size_t row) {
  const Sequence *sequence = check_any(L, index);
  Share share = sequence->share;
  size_t size = sequence_row_size(sequence), first = row - row % BLOCK_ROWS;
  if (!share.ranks) return (char *)sequence->values + row * size;
  Block *block = last_block(L, index, size);
  if (block->first != first) {
    size_t bytes = size * block_length(share.total - first);
    bool is_own = first - share.first < sequence->length;
    if (is_own) memcpy(block->rows, (char *)sequence->values + (first - share.first) * size, bytes);
    Step step = ranks_step("reading a distributed row", first);
    block->first = SIZE_MAX;
    binding_check(L, ranks_share(session_run(L), step, is_own, block->rows, bytes));
    block->first = first;
  }
  return block->rows + (row - first) * size;
}

// range(total) -> first, last
static int range(lua_State *L) {
  Share share = share_of(luaL_checkinteger(L, 1), session_run(L)->ranks);
  size_t last = share.first + own_rows(share);
  lua_pushinteger(L, (lua_Integer)share.first + 1);
  lua_pushinteger(L, (lua_Integer)last);
  return 2;
}

// distribute(columns, total)
static int distribute(lua_State *L) {
  shares_mark(L, 1, share_of(luaL_checkinteger(L, 2), session_run(L)->ranks));
  return 0;
}

static int is_distributed(lua_State *L) {
  lua_pushboolean(L, common_share(L, 1).total > 0);
  return 1;
}

// own(columns) -> columns, is_spread
static int own(lua_State *L) {
  Share share = common_share(L, 1);
  push_own_columns(L, 1, share);
  lua_pushboolean(L, share.ranks != NULL);
  return 2;
}

int open_shares(lua_State *L) {
  static const luaL_Reg functions[] = {{"range", range},
                                       {"distribute", distribute},
                                       {"is_distributed", is_distributed},
                                       {"own", own},
                                       {NULL, NULL}};
  luaL_newlib(L, functions);
  return 1;
}
