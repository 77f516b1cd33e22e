// libdpwb: dpwb's functions, called by name from C or from any language that can call C.
//
//   Dpwb *dpwb = dpwb_open();
//   DpwbValue column = {.kind = DPWB_NUMBERS, .name = "length", .length = n, .data = lengths};
//   DpwbValue x = {.kind = DPWB_FRAME, .count = 1, .items = &column};
//   if (dpwb_call(dpwb, "cluster", &x, 1) != DPWB_DONE) puts(dpwb_result(dpwb)->data);
//
// The library prints nothing and never exits. It leaves the process's signals, locale, environment,
// threads and BLAS settings alone: each call runs on threads of its own, which end with it, and the
// BLAS is a private copy. docs/library.md has a whole example, and the names to call.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

// The fields that each kind uses are named beside it.
typedef enum {
  DPWB_NOTHING,
  DPWB_BOOLEAN, // integer: 0 or 1
  DPWB_INTEGER, // integer
  DPWB_NUMBER,  // number
  DPWB_TEXT,    // data: `length` bytes of UTF-8; in a result a zero byte follows
  DPWB_NUMBERS, // data: `length` doubles, of which NaN is missing; is_whole. These are lent
  DPWB_CODES,   // data: `length` int32_t, each a position from 0 in `items`, or -1 if missing;
                // is_category. In a result without items, code c stands for the number c + 1
  DPWB_MATRIX,  // data: `length` rows of `count` doubles, row by row. These are lent
  DPWB_LIST,    // items
  DPWB_RECORD,  // items, each with a name, such as a function's options
  DPWB_FRAME,  // items: columns of numbers or codes, each with a name. An argument may instead have
               // `data` and `length` as a matrix does, and items that only give the names. An
               // empty name becomes V and the column's position
  DPWB_OBJECT, // integer: the handle of a fit or another such result; data: its type, as text;
               // number: the bytes of all objects, which a host's collector cannot see
} DpwbKind;

typedef struct DpwbValue {
  DpwbKind kind;
  bool is_whole;    // in a result: the numbers are counts or positions
  bool is_category; // in an argument: the user has declared the column to be categories
  const char *name; // of an item of a record or frame
  int64_t integer;
  double number;
  const void *data;
  size_t length;
  const struct DpwbValue *items;
  size_t count; // of the items
} DpwbValue;

typedef enum { DPWB_DONE, DPWB_FAILED, DPWB_CANCELLED, DPWB_RUNNING } DpwbStatus;

// One interpreter, with its seed, its number of threads and its objects. It runs one call at a
// time. In a process that has forked since, it starts out on one thread.
typedef struct Dpwb Dpwb;

// Returns NULL if there is no memory.
Dpwb *dpwb_open(void);

// Cancels any call, and frees all objects.
void dpwb_close(Dpwb *dpwb);

// Calls a function such as "mixture.fit", a method of the first argument such as ":predict", or
// reads a field of it such as ".labels". A function's options are a record that comes last.
//
// All of the arguments is copied, except the doubles of DPWB_NUMBERS and DPWB_MATRIX. Those must
// stay unchanged for as long as any object is in use that this call, or a later one on its objects,
// has returned.
DpwbStatus dpwb_call(Dpwb *dpwb, const char *name, const DpwbValue *arguments, size_t count);

// The same in two steps, between which the caller can look for Ctrl-C. The name and the arguments
// must last until dpwb_wait returns anything but DPWB_RUNNING, and only then may another call
// start.
void dpwb_start(Dpwb *dpwb, const char *name, const DpwbValue *arguments, size_t count);
DpwbStatus dpwb_wait(Dpwb *dpwb, int milliseconds);

// Asks the running call to stop soon. Any thread or signal handler may call this.
void dpwb_cancel(Dpwb *dpwb);

// What the last call has returned: a list if that is several values, and the message if it failed.
// It is valid until the next call starts.
const DpwbValue *dpwb_result(const Dpwb *dpwb);

// The lines that the program would have written to standard error during that call, or "".
const char *dpwb_notes(const Dpwb *dpwb);

// Gives up an object, whose memory a later call frees. Release each handle of each result once.
// Any thread may do so at any time.
void dpwb_release(Dpwb *dpwb, int64_t handle);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
