#pragma once

#include <lua.h>
#include <nettle/sha2.h>

// Pushes the SHA-256 of what has been added so far, in hexadecimal.
void files_push_checksum(lua_State *L, struct sha256_ctx checksum);
