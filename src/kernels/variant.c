// One variant of the kernels. The build compiles this file once for each instruction set.
#include "kernels/categories.h"
#include "kernels/dense.h"
#include "kernels/density.h"
#include "kernels/gaps.h"
#include "kernels/low_rank.h"
#include "kernels/matrices.h"
#include "kernels/nearest.h"
#include "kernels/pair_distances.h"
#include "kernels/power.h"
#include "kernels/rotation.h"
#include "kernels/row_scatter.h"
#include "kernels/student.h"
#include "kernels/systems.h"
#include "kernels/tile.h"

const Kernels VARIANT = {
    .name = VARIANT_NAME,
    .load_tile = load_tile,
    .count_positive = count_positive,
    .transpose = transpose,
    .fill_with_means = fill_with_means,
    .mark_gaps = mark_gaps,
    .fill_low_rank = fill_low_rank,
    .condition_dense = condition_dense,
    .condition_low_rank = condition_low_rank,
    .add_dense_gaps = add_dense_gaps,
    .add_low_rank_gaps = add_low_rank_gaps,
    .dense_distances = dense_distances,
    .dense_scatter = dense_scatter,
    .row_scatter = row_scatter,
    .low_rank_distances = low_rank_distances,
    .low_rank_scatter = low_rank_scatter,
    .log_ratios = log_ratios,
    .bend_cells = bend_cells,
    .add_pull = add_pull,
    .fill = fill,
    .add_column = add_column,
    .add_gaussian_logs = add_gaussian_logs,
    .add_t_logs = add_t_logs,
    .load_codes = load_codes,
    .add_category_logs = add_category_logs,
    .count_categories = count_categories,
    .normalize = normalize,
    .summarize = summarize,
    .weigh_posterior = weigh_posterior,
    .t_weights = t_weights,
    .nearest_squared = nearest_squared,
    .nearest_manhattan = nearest_manhattan,
    .screen_rows = screen_rows,
    .sum_distances = sum_distances,
    .pair_distances = pair_distances,
    .exponentials = exponentials,
    .logarithms = logarithms,
    .dot = dot,
    .whiten = whiten,
    .dense_student = {.logs = dense_student_logs,
                      .add_outer = dense_add_outer,
                      .update_inverse = dense_update_inverse,
                      .invert = dense_invert},
    .diagonal_student = {.logs = diagonal_student_logs,
                         .add_outer = diagonal_add_outer,
                         .update_inverse = diagonal_update_inverse,
                         .invert = diagonal_invert},
    .draw_columns = draw_columns,
    .whitener_sums = whitener_sums,
    .whitener_gram = whitener_gram,
    .multiply = multiply,
    .column_products = column_products,
    .add_scaled_columns = add_scaled_columns,
    .row_products = row_products,
    .regress_columns = regress_columns,
    .rotate_axes = rotate_axes,
};
