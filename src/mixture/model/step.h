// The kinds of M-step.
#pragma once

typedef enum {
  STEP_TEXTBOOK, // the M-step as published, with inner iterations run to convergence
  STEP_SAFE,     // quicker, and like it never lowers the objective
  STEP_FIRST,    // safe, toward a simpler structure whose optimum owes nothing to the start
  STEP_BOLD,     // has the same fixed points and goes further, but may overshoot
} StepKind;

// Which parameters a step moves.
typedef enum {
  CYCLE_WHOLE,   // all
  CYCLE_OPENING, // those that a start's memberships can teach: not the tails, say
  CYCLE_FIRST,   // of AECM: all but the covariances
  CYCLE_SECOND,  // of AECM: the covariances
} Cycle;

typedef struct {
  StepKind kind;
  Cycle cycle;
} Step;
