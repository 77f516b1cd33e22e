#include "mixture/search/rounds.h"

#include "mixture/search/known.h"
#include "mixture/search/standings.h"
#include "mixture/search/starts.h"
#include "parallel/blocks.h"
#include "parallel/tasks.h"

// Fewer models than this divide their starts among several tasks, to keep some threads busy.
// With fewer than this many tasks a thread, large data runs its blocks in parallel instead.
enum { LEAST_TASKS = 4 };

// A chain of nested models has up to a dozen links.
enum { MOST_NESTED_ROUNDS = 12 };

// A model that gains this much has something new to offer its neighbours.
static const double NEW_GAIN = 0.1;

typedef struct {
  const Round *round;
  Candidate **due;
  Optimum *results; // for each due candidate, one for each of its tasks
} RoundJob;

Optimum rounds_new_optimum(const Rounds *rounds, Arena *arena, const Form *form) {
  return optimum_new(arena, form, rounds->max_iterations, rounds->sample_rows,
                     rounds->keeps_origins);
}

static Status run_task(Run *run, void *context, size_t index, int worker) {
  (void)worker;
  const RoundJob *job = context;
  const Round *round = job->round;
  const Candidate *candidate = job->due[index / round->tasks];
  Optimum *best = &job->results[index];
  if (round->kind == ROUND_SCORE) return race_score(run, round, candidate, best);
  // The head is all that a race needs, and all that travels between ranks unless it finds better.
  if (round->kind != ROUND_CARRY) *best->head = *candidate->best.head;
  best->head->result.starts = 0;
  best->head->result.hits = 0;
  return (round->classes ? known_starts_race : starts_race)(run, round, candidate,
                                                            (int)(index % round->tasks), best);
}

static TaskResult task_result(void *context, size_t index) {
  const Optimum *best = &((const RoundJob *)context)->results[index];
  return (TaskResult){.data = best->head, .size = best->size};
}

// What is found on all the rows replaces the sample's optimum, and keeps its count of starts.
static void take_final(Candidate *candidate, const Optimum *found) {
  SearchResult *result = &candidate->best.head->result, before = *result;
  optimum_copy(&candidate->best, found);
  if (result->starts == 0) result->hits = before.hits;
  result->starts += before.starts;
  candidate->is_improved = optimum_has_score(&candidate->best);
}

static void take_if_better(Candidate *candidate, const Optimum *found) {
  SearchResult *result = &candidate->best.head->result;
  const SearchResult *rival = &found->head->result;
  double before = optimum_objective(&candidate->best);
  if (!optimum_compare(&candidate->best, &rival->outcome, rival->starts, rival->hits)) {
    candidate->best.head->tried = found->head->tried;
    return;
  }
  SearchResult counted = *result;
  optimum_copy(&candidate->best, found);
  result->starts = counted.starts;
  result->hits = counted.hits;
  candidate->is_improved |= optimum_objective(&candidate->best) > before + NEW_GAIN;
}

static Status list_due(const Rounds *rounds, Arena *arena, RoundJob *job, size_t *task_count) {
  const Round *round = &rounds->round;
  job->due = arena_alloc(arena, round->count, sizeof(Candidate *));
  job->results = arena_alloc(arena, round->count * round->tasks, sizeof(Optimum));
  for (size_t i = 0; i < round->count && !arena->failed; i++) {
    Candidate *candidate = &rounds->candidates[i];
    if (run_poll(rounds->run)) return STATUS_CANCELLED;
    if (!(round->classes ? known_starts_are_due : starts_are_due)(round, candidate)) continue;
    job->due[*task_count / round->tasks] = candidate;
    for (int task = 0; task < round->tasks; task++)
      job->results[(*task_count)++] =
          rounds_new_optimum(rounds, arena, &candidate->best.mixture.form);
  }
  return arena->failed ? run_out_of_memory(rounds->run) : STATUS_OK;
}

static Status run_round(Rounds *rounds, const char *label, bool *is_any_improved) {
  SCOPED Arena arena = {0};
  Round *round = &rounds->round;
  Status status = standings_mark(rounds);
  round->stream = stream_split(&rounds->stream, rounds->next_stream++);
  bool is_divided = round->kind <= ROUND_CONTEST && round->count > 0 && round->count < LEAST_TASKS;
  round->tasks = is_divided ? LEAST_TASKS / (int)round->count : 1;
  RoundJob job = {.round = round};
  Tasks tasks = {.label = label, .step = run_task, .result = task_result, .context = &job};
  if (!status) status = list_due(rounds, &arena, &job, &tasks.count);
  if (status) return status;

  const Dataset *data = &round->problem->rows.data;
  bool is_large = data->rows / BLOCK_ROWS > tasks.count &&
                  tasks.count < LEAST_TASKS * (size_t)rounds->run->threads;
  bool reads_rows = !round->classes;
  tasks.is_each_parallel = round->options.on_iteration || (reads_rows && is_large);
  tasks.is_collective = round->options.on_iteration || (reads_rows && data->shard.ranks);
  status = tasks_run(rounds->run, &tasks);
  for (size_t i = 0; i < round->count; i++) rounds->candidates[i].is_improved = false;
  *is_any_improved = false;
  bool is_on_new_rows = round->kind == ROUND_CARRY || round->kind == ROUND_SCORE;
  for (size_t i = 0; i < tasks.count && !status; i++) {
    Candidate *candidate = job.due[i / round->tasks];
    (is_on_new_rows ? take_final : take_if_better)(candidate, &job.results[i]);
    *is_any_improved |= candidate->is_improved;
  }
  return status;
}

Status rounds_persist(Rounds *rounds, RoundKind kind, const char *label, int most, int patience) {
  Status status = STATUS_OK;
  rounds->round.kind = kind;
  for (int done = 0, in_vain = 0; done < most && in_vain < patience && !status; done++) {
    bool is_any_improved = false;
    status = run_round(rounds, label, &is_any_improved);
    in_vain = is_any_improved ? 0 : in_vain + 1;
  }
  return status;
}

Status rounds_run(Rounds *rounds, RoundKind kind, const char *label, int most) {
  return rounds_persist(rounds, kind, label, most, 1);
}

void rounds_renew(Rounds *rounds) {
  for (size_t i = 0; i < rounds->round.count; i++)
    rounds->candidates[i].is_improved = optimum_has_score(&rounds->candidates[i].best);
}

// docs/methods.md: The search.
Status rounds_repair_nesting(Rounds *rounds) {
  rounds_renew(rounds);
  return rounds_run(rounds, ROUND_NESTED, NULL, MOST_NESTED_ROUNDS);
}
