// The Lua modules, as bytecode, and the data files that the build compiles in.
#pragma once

typedef struct {
  const char *path; // from the project's root, as in "data/wine.csv"
  const char *start, *end;
} EmbeddedFile;

// Ends with a NULL path.
extern const EmbeddedFile embedded_files[];

// The file at this path, or NULL.
const EmbeddedFile *embedded_find(const char *path);
