#include "mixture/search/search.h"

#include "data/summary.h"
#include "mixture/search/race.h"
#include "parallel/blocks.h"
#include "parallel/tasks.h"
#include <math.h>
#include <string.h>

enum { DEFAULT_WAVES = 3, MOST_NESTED_WAVES = 12, LEAST_TASKS = 4, CELLS_PER_CONTENDER = 25 };

// A cell that gains this much log-likelihood has something new to offer its neighbours.
static const double FRESH_GAIN = 0.1;

// The identities of the parts of a search's stream.
enum { STREAM_SAMPLE, STREAM_VIEWS, STREAM_POOLS, STREAM_GIVEN, STREAM_WAVES };

typedef struct {
  Run *run;
  Arena *arena;
  const SearchOptions *options;
  Survey survey;
  Entry *entries;
  size_t count;
  Wave wave;
  int waves_run;
} Search;

// A wave under way.
typedef struct {
  const Wave *wave;
  Entry **due;
  Record *results; // for each due entry, one for each heat
} Heats;

static bool is_given(const Start *start) {
  return start->donor || start->memberships.labels || start->memberships.posterior;
}

static Record new_record(const Search *search, Arena *arena, const Model *model) {
  const Dataset *sample = &search->survey.sample.rows.data;
  return record_new(arena, model_form(model, sample->columns), search->options->em.max_iterations,
                    sample->rows, search->options->em.on_iteration);
}

static Status run_heat(Run *run, void *context, size_t index, int worker) {
  (void)worker;
  const Heats *heats = context;
  const Wave *wave = heats->wave;
  const Entry *entry = heats->due[index / wave->heats];
  Record *record = &heats->results[index];
  // The head is all that a race needs, and all that travels between ranks unless it finds better.
  if (wave->kind != WAVE_CARRY) *record->head = *entry->best.head;
  record->head->summary.starts = record->head->summary.hits = 0;
  return race_run(run, wave, entry, (int)(index % wave->heats), record);
}

static TaskResult heat_result(void *context, size_t index) {
  const Record *record = &((const Heats *)context)->results[index];
  return (TaskResult){record->head, record->size};
}

static void take_result(Entry *entry, const Record *result, bool is_carried) {
  Summary *best = &entry->best.head->summary, found = result->head->summary;
  double before = record_loglik(&entry->best);
  bool is_better =
      is_carried || record_compare(&entry->best, &found.outcome, found.starts, found.hits);
  Summary counted = *best;
  if (is_better)
    record_copy(&entry->best, result);
  else
    entry->best.head->tried = result->head->tried;
  best->starts = counted.starts + (is_carried ? found.starts : 0);
  best->hits = is_carried && found.starts ? found.hits : counted.hits;
  double after = record_loglik(&entry->best);
  entry->is_fresh |= after > -INFINITY && (is_carried || after > before + FRESH_GAIN);
}

static double bic_of(const Wave *wave, const Entry *entry) {
  double parameters = model_parameter_count(&entry->model, wave->problem->rows.data.columns);
  return 2 * record_loglik(&entry->best) - parameters * log(wave->problem->count);
}

static void mark_contenders(Search *search) {
  Entry *entries = search->entries, *end = entries + search->count;
  for (Entry *entry = entries; entry < end; entry++) entry->bic = bic_of(&search->wave, entry);
  for (Entry *entry = entries; entry < end; entry++) {
    size_t places = entry->bic > -INFINITY ? 2 + search->count / CELLS_PER_CONTENDER : 0;
    for (const Entry *other = entries; other < end && places; other++)
      places -= other->bic > entry->bic;
    entry->is_contender = places > 0;
  }
}

// Returns through `is_any_fresh` whether another wave has anything to start from.
static Status run_wave(Search *search, WaveKind kind, const char *label, bool *is_any_fresh) {
  SCOPED Arena arena = {0};
  Wave *wave = &search->wave;
  wave->kind = kind;
  mark_contenders(search);
  wave->stream = stream_split(&search->options->stream, STREAM_WAVES + search->waves_run++);
  bool is_dealt = kind <= WAVE_CONTEST && search->count < LEAST_TASKS;
  wave->heats = is_dealt ? LEAST_TASKS / (int)search->count : 1;
  Heats heats = {wave, arena_alloc(&arena, search->count, sizeof(Entry *)),
                 arena_alloc(&arena, search->count * wave->heats, sizeof(Record))};
  size_t due = 0;
  for (Entry *entry = search->entries; entry < search->entries + search->count && !arena.failed;
       entry++) {
    if (run_poll(search->run)) return STATUS_CANCELLED;
    if (!race_is_due(wave, entry)) continue;
    for (int heat = 0; heat < wave->heats; heat++)
      heats.results[due * wave->heats + heat] = new_record(search, &arena, &entry->model);
    heats.due[due++] = entry;
  }
  if (arena.failed) return run_out_of_memory(search->run);

  Tasks tasks = {label, due * wave->heats, run_heat, heat_result, .context = &heats};
  size_t blocks = wave->problem->rows.data.rows / BLOCK_ROWS;
  tasks.is_each_parallel = wave->options.on_iteration ||
                           (blocks > tasks.count && tasks.count < 4 * (size_t)search->run->threads);
  tasks.is_collective = wave->options.on_iteration || wave->problem->rows.data.shard.ranks;
  Status status = tasks_run(search->run, &tasks);
  for (size_t i = 0; i < search->count; i++) search->entries[i].is_fresh = false;
  *is_any_fresh = false;
  for (size_t i = 0; i < tasks.count && !status; i++) {
    take_result(heats.due[i / wave->heats], &heats.results[i], kind == WAVE_CARRY);
    *is_any_fresh |= heats.due[i / wave->heats]->is_fresh;
  }
  return status;
}

static Status run_waves(Search *search, WaveKind kind, const char *label, int most) {
  Status status = STATUS_OK;
  for (bool is_any_fresh = true; most > 0 && is_any_fresh && !status; most--)
    status = run_wave(search, kind, label, &is_any_fresh);
  return status;
}

static Status repair_nesting(Search *search) {
  for (Entry *entry = search->entries; entry < search->entries + search->count; entry++)
    entry->is_fresh = record_loglik(&entry->best) > -INFINITY;
  return run_waves(search, WAVE_NESTED, NULL, MOST_NESTED_WAVES);
}

static Status fill_pools(Search *search, const View *views) {
  Pool *pools = arena_alloc(search->arena, search->count, sizeof *pools), *end = pools;
  if (!pools) return run_out_of_memory(search->run);
  for (Entry *entry = search->entries; entry < search->entries + search->count; entry++) {
    Pool *pool = pools;
    while (pool < end && pool->groups != entry->model.groups) pool++;
    if (pool == end && entry->is_open) end++->groups = entry->model.groups;
    pool->users += entry->is_open;
    entry->pool = pool;
  }
  Stream stream = stream_split(&search->options->stream, STREAM_POOLS);
  return pools_fill(search->run, search->arena, &search->survey.sample, views,
                    search->options->starts, &stream, pools, end - pools);
}

static Status search_sample(Search *search) {
  View views[VIEW_COUNT];
  Wave *wave = &search->wave;
  EmOptions wanted = wave->options;
  int waves = wave->effort == 1 ? 0 : DEFAULT_WAVES + (int)log2(wave->effort / 10.0 + 0.1);
  wave->problem = &search->survey.sample;
  wave->views = views;
  wave->options.on_iteration = NULL;
  wave->options.is_raced = true;
  if (!search->survey.is_sample_all) {
    wave->options.tolerance = 0.1;
    wave->options.max_iterations = (int)fmin(wanted.max_iterations, 200);
  }
  Status status = views_build(search->run, search->arena, wave->problem,
                              stream_split(&search->options->stream, STREAM_VIEWS), views);
  if (!status) status = fill_pools(search, views);
  if (!status) status = run_waves(search, WAVE_POOL, "racing starts", 1);
  if (!status) status = run_waves(search, WAVE_NEIGHBOURS, "restarting from neighbours", waves);
  if (!status) status = run_waves(search, WAVE_CONTEST, "restarting the best cells", 2 * waves);
  if (!status && search->survey.is_sample_all) status = repair_nesting(search);
  wave->options = wanted;
  wave->views = NULL;
  return status;
}

// Shows the observer the winning run, by making it again.
static Status replay(Search *search) {
  Entry *entry = search->entries;
  if (record_loglik(&entry->best) == -INFINITY) return STATUS_OK;
  entry->initial = record_origin(&entry->best);
  entry->is_open = false;
  search->wave.options.is_raced = true;
  return run_waves(search, WAVE_CARRY, NULL, 1);
}

static Status search_entries(Search *search) {
  Wave *wave = &search->wave;
  *wave = (Wave){.entries = search->entries,
                 .count = search->count,
                 .options = search->options->em,
                 .effort = search->options->starts};
  if (wave->options.tolerance < 0)
    wave->options.tolerance = fmin(fmax(1e-5 * search->survey.whole.count, 1e-3), 0.5);
  bool is_any_open = false;
  for (size_t i = 0; i < search->count; i++) is_any_open |= search->entries[i].is_open;
  Status status = is_any_open ? search_sample(search) : STATUS_OK;
  if (status) return status;
  if (is_any_open && search->survey.is_sample_all)
    return wave->options.on_iteration ? replay(search) : STATUS_OK;
  wave->problem = &search->survey.whole;
  status = run_waves(search, WAVE_CARRY, "fitting all rows", 1);
  return status ? status : repair_nesting(search);
}

// The cell's entry, which is new unless an equivalent cell has one. NULL if it is not estimable.
static const Entry *enter_cell(Search *search, Cell *cell) {
  Model model = model_simplified(cell->model, search->survey.whole.rows.data.columns);
  cell->summary.outcome.verdict = verdict_on_model(&search->survey.whole, &model);
  if (cell->summary.outcome.verdict.kind) return NULL;
  Entry *entry = search->entries, *end = entry + search->count;
  while (entry < end && !model_equal(&entry->model, &model)) entry++;
  if (entry < end) return entry;
  search->count++;
  *entry = (Entry){model, cell->initial, cell->is_hint, !is_given(&cell->initial),
                   .best = new_record(search, search->arena, &model)};
  entry->initial.stream = stream_split(&search->options->stream, STREAM_GIVEN);
  if (!cell->initial.donor) return entry;
  Mixture *donor = arena_alloc(search->arena, 1, sizeof *donor);
  if (donor) *donor = mixture_new(search->arena, cell->initial.donor->form);
  if (!search->arena->failed)
    mixture_permute_columns(donor, cell->initial.donor, search->survey.column_order);
  entry->initial.donor = donor;
  return entry;
}

static Status report_cells(const Search *search, const Entry *const *entries, Cell *cells,
                           size_t count, Arena *arena) {
  const int *order = search->survey.column_order;
  int p = search->survey.whole.rows.data.columns;
  int *inverse = arena_alloc(search->arena, p, sizeof *inverse);
  if (!inverse) return run_out_of_memory(search->run);
  for (int j = 0; j < p; j++) inverse[order[j]] = j;
  for (size_t i = 0; i < count; i++) {
    Cell *cell = &cells[i];
    if (entries[i]) cell->summary = entries[i]->best.head->summary;
    Outcome *outcome = &cell->summary.outcome;
    if (outcome->verdict.column >= 0) outcome->verdict.column = order[outcome->verdict.column];
    if (!entries[i] || !verdict_has_score(outcome->verdict)) continue;
    const Record *best = &entries[i]->best;
    double *trace = arena_doubles(arena, outcome->iterations);
    cell->mixture = mixture_new(arena, best->mixture.form);
    if (arena->failed) return run_out_of_memory(search->run);
    cell->trace = memcpy(trace, best->trace, outcome->iterations * sizeof *trace);
    mixture_permute_columns(&cell->mixture, &best->mixture, inverse);
    mixture_sort_by_weight(&cell->mixture, search->survey.whole.rows.known_classes);
  }
  return STATUS_OK;
}

// Enough rows for the largest model to have several for each dimension of each component.
static size_t sample_size(const Cell *cells, size_t count, int columns) {
  double size = 2000;
  for (const Cell *cell = cells; cell < cells + count; cell++) {
    int span = model_is_dense(&cell->model) ? columns : 4 * cell->model.factors;
    size = fmax(size, cell->model.groups * fmax(100, 6.0 * span));
  }
  return (size_t)size;
}

Status search_cells(Run *run, Arena *arena, const Rows *rows, const Moments *moments,
                    const SearchOptions *options, Cell *cells, size_t count, SearchReport *report) {
  SCOPED Arena scratch = {0};
  Search search = {run, &scratch, options, .entries = arena_alloc(&scratch, count, sizeof(Entry))};
  const Entry **entries = arena_alloc(&scratch, count, sizeof(Entry *));
  if (scratch.failed) return run_out_of_memory(run);
  bool is_any_dense = false;
  for (size_t i = 0; i < count; i++) is_any_dense |= model_is_dense(&cells[i].model);
  size_t size = sample_size(cells, count, rows->data.columns);
  if (dataset_total_rows(&rows->data) < size * 3 / 2) size = dataset_total_rows(&rows->data);
  Status status = survey_take(run, &scratch, rows, moments, size, is_any_dense,
                              stream_split(&options->stream, STREAM_SAMPLE), &search.survey);
  if (status) return status;
  *report = (SearchReport){search.survey.whole.count, search.survey.copy, search.survey.original};
  if (report->copy >= 0) return STATUS_OK;

  // The costliest cells come last in a grid, and should start first.
  for (size_t i = count; i-- > 0 && !scratch.failed;) entries[i] = enter_cell(&search, &cells[i]);
  status = scratch.failed ? run_out_of_memory(run)
           : search.count ? search_entries(&search)
                          : STATUS_OK;
  return status ? status : report_cells(&search, entries, cells, count, arena);
}
