#pragma once
#include <stdlib.h>
#define TUNE(name, fallback)                                                                       \
  ({                                                                                               \
    static double value_;                                                                          \
    static int set_;                                                                               \
    if (!set_) {                                                                                   \
      const char *t_ = getenv("T_" name);                                                          \
      value_ = t_ ? atof(t_) : (fallback);                                                         \
      set_ = 1;                                                                                    \
    }                                                                                              \
    value_;                                                                                        \
  })
extern _Atomic long tune_counts[16];
