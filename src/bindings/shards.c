// dpwb.native.shards
#include "bindings/shards.h"

#include "bindings/binding.h"
#include "bindings/modules.h"
#include "bindings/session.h"
#include "parallel/blocks.h"
#include "parallel/ranks.h"
#include <string.h>

void shards_refuse(lua_State *L) {
  binding_fail(L,
               "this cannot run on a distributed frame, which takes select, drop, numeric, with, "
               "standardize, write_csv, cluster, mixture.fit, mixture.grid, dp.means, dp.mixture "
               "and predict");
}

Sequence *shards_test(lua_State *L, int index) {
  Sequence *sequence = sequence_find(L, index);
  if (sequence && sequence->shard.ranks && !session_run(L)->ranks)
    binding_fail(L, "an item of dpwb.map stays on one rank, so it cannot use a distributed frame");
  return sequence;
}

static Sequence *check_any(lua_State *L, int index) {
  Sequence *sequence = shards_test(L, index);
  luaL_argexpected(L, sequence, index, "sequence");
  return sequence;
}

// The first row of a rank. Each has whole blocks, as evenly as that allows.
static size_t first_row(size_t total, const Ranks *ranks, int rank) {
  size_t blocks = divide_up(total, BLOCK_ROWS);
  size_t first = blocks * rank / (ranks ? ranks->count : 1) * BLOCK_ROWS;
  return first < total ? first : total;
}

static Shard shard_of(size_t total, const Ranks *ranks) {
  return (Shard){
      .first = first_row(total, ranks, ranks ? ranks->own : 0), .total = total, .ranks = ranks};
}

static size_t own_rows(Shard shard) {
  return first_row(shard.total, shard.ranks, shard.ranks ? shard.ranks->own + 1 : 1) - shard.first;
}

const void *shards_values(lua_State *L, int index, Shard shard) {
  if (lua_isnoneornil(L, index)) return NULL;
  const Sequence *sequence = check_any(L, index);
  if (sequence->shard.total) {
    if (sequence->shard.total != shard.total || sequence->shard.ranks != shard.ranks)
      shards_refuse(L);
    return sequence->values;
  }
  size_t items_per_row = shard.total ? sequence->length / shard.total : 0;
  return (char *)sequence->values + shard.first * items_per_row * sequence_row_size(sequence);
}

const void *shards_field(lua_State *L, int index, const char *key, Shard shard) {
  lua_getfield(L, index, key);
  const void *values = shards_values(L, -1, shard);
  lua_pop(L, 1);
  return values;
}

Sequence *shards_push_own(lua_State *L, int index, Shard shard) {
  void *values = (void *)shards_values(L, index, shard);
  Sequence *own = sequence_push_view(L, index);
  own->values = values;
  own->length = own_rows(shard);
  return own;
}

// Of the list of columns at `index`: that of any that is distributed.
static Shard common_shard(lua_State *L, int index) {
  Shard shard = {0};
  for (lua_Integer j = luaL_len(L, index); j > 0 && !shard.total; j--) {
    lua_geti(L, index, j);
    shard = check_any(L, -1)->shard;
    lua_pop(L, 1);
  }
  return shard;
}

static void push_own_columns(lua_State *L, int index, Shard shard) {
  lua_newtable(L);
  for (lua_Integer j = 1; j <= luaL_len(L, index); j++) {
    lua_geti(L, index, j);
    shards_push_own(L, -1, shard);
    lua_rawseti(L, -3, j);
    lua_pop(L, 1);
  }
}

Dataset shards_dataset(lua_State *L, int index, Arena *arena) {
  int top = lua_gettop(L), columns = top + 1;
  index = lua_absindex(L, index);
  lua_getfield(L, index, "columns");
  Shard shard = common_shard(L, columns);
  if (shard.total) {
    lua_newtable(L);
    push_own_columns(L, columns, shard);
    lua_setfield(L, -2, "columns");
    lua_getfield(L, index, "center");
    lua_setfield(L, -2, "center");
    lua_getfield(L, index, "scale");
    lua_setfield(L, -2, "scale");
  }
  Dataset data = dataset_check(L, shard.total ? -1 : index, arena);
  data.shard = shard;
  lua_settop(L, top);
  return data;
}

void shards_mark(lua_State *L, int index, Shard shard) {
  index = lua_absindex(L, index);
  Sequence *sequence = sequence_find(L, index);
  if (sequence) sequence->shard = shard;
  if (!lua_istable(L, index)) return;
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) shards_mark(L, -1, shard);
}

typedef struct {
  size_t first;
  char rows[];
} OwnRows;

static OwnRows *last_block(lua_State *L, int index, size_t row_size) {
  lua_getiuservalue(L, index, SEQUENCE_LAST_BLOCK);
  OwnRows *block = lua_touserdata(L, -1);
  lua_pop(L, 1);
  if (block) return block;
  block = lua_newuserdatauv(L, sizeof *block + BLOCK_ROWS * row_size, 0);
  block->first = SIZE_MAX;
  lua_setiuservalue(L, index, SEQUENCE_LAST_BLOCK);
  return block;
}

const void *shards_fetch(lua_State *L, int index, size_t row) {
  const Sequence *sequence = check_any(L, index);
  Shard shard = sequence->shard;
  size_t size = sequence_row_size(sequence), first = row - row % BLOCK_ROWS;
  if (!shard.ranks) return (char *)sequence->values + row * size;
  OwnRows *block = last_block(L, index, size);
  if (block->first != first) {
    size_t bytes = size * block_length(shard.total - first);
    bool is_own = first - shard.first < sequence->length;
    if (is_own) memcpy(block->rows, (char *)sequence->values + (first - shard.first) * size, bytes);
    Meeting meeting = ranks_meeting("reading a distributed row", first);
    block->first = SIZE_MAX;
    binding_check(L, ranks_copy_from_owner(session_run(L), meeting, is_own, block->rows, bytes));
    block->first = first;
  }
  return block->rows + (row - first) * size;
}

// range(total) -> first, last
static int range(lua_State *L) {
  Shard shard = shard_of(luaL_checkinteger(L, 1), session_run(L)->ranks);
  size_t last = shard.first + own_rows(shard);
  lua_pushinteger(L, (lua_Integer)shard.first + 1);
  lua_pushinteger(L, (lua_Integer)last);
  return 2;
}

// distribute(columns, total)
static int distribute(lua_State *L) {
  shards_mark(L, 1, shard_of(luaL_checkinteger(L, 2), session_run(L)->ranks));
  return 0;
}

static int is_distributed(lua_State *L) {
  lua_pushboolean(L, common_shard(L, 1).total > 0);
  return 1;
}

// own(columns) -> columns, is_distributed
static int own(lua_State *L) {
  Shard shard = common_shard(L, 1);
  push_own_columns(L, 1, shard);
  lua_pushboolean(L, shard.ranks != NULL);
  return 2;
}

int open_shards(lua_State *L) {
  static const luaL_Reg functions[] = {{"range", range},
                                       {"distribute", distribute},
                                       {"is_distributed", is_distributed},
                                       {"own", own},
                                       {NULL, NULL}};
  luaL_newlib(L, functions);
  return 1;
}
