#include "staged/wave.hpp"

#include <algorithm>
#include <cstdlib>

namespace shoal::detail::staged {

namespace {

status breakdown_of(const job& work) {
  if (work.is_spectral()) return status::not_converged;
  const bool definite = work.what == routine::cholesky || work.what == routine::solve_spd;
  return definite ? status::not_positive_definite : status::singular;
}

}  // namespace

blas_matrix as_blas(const matrices& m) {
  const char transposing = m.conjugated ? 'C' : 'T';
  return {m.data, m.by_rows ? transposing : 'N',
          static_cast<int>(m.by_rows ? m.row_stride : m.col_stride), m.batch_stride};
}

wave::wave(engine& engine_used, const job& work, index_t first, index_t problems,
           scalar_type working_type)
    : on(engine_used),
      whole(work),
      count(problems),
      type(working_type),
      by_vendor(work.way == route::vendor) {
  const auto take = [&](const operand& o, scalar_type held, index_t rows, index_t cols) {
    const bool by_rows = std::abs(o.col_stride) < std::abs(o.row_stride);
    return matrices{o.data,         bytes_of(held), rows,         cols,
                    o.batch_stride, o.row_stride,   o.col_stride, by_rows}
        .from_problem(first);
  };
  const index_t m = work.args.m;
  const index_t n = work.args.n;
  const index_t k = work.args.k;
  a = take(work.args.a, work.type, m, n);
  b = take(work.args.b, work.type, m, k);
  x = take(work.args.x, work.type, work.x_size().rows, work.x_size().cols);
  y = take(work.args.y, work.is_qr() || work.is_spectral() ? work.type : real_type(work.type),
           work.y_size().rows, work.y_size().cols);
  values = take(work.args.values, real_type(work.type), n, 1).transposed();
  indices = take(work.args.indices, scalar_type::i32, n, 1);

  const matrices lists = make_zeros(sizeof(int), 5, 1);
  const auto list = [&](index_t i) {
    return lists.data == nullptr ? nullptr : static_cast<int*>(lists.data) + i * count;
  };
  notes = {
      reinterpret_cast<status*>(list(0)), list(1), list(2), list(3), list(4), breakdown_of(work)};
}

wave::wave(const wave& outer, index_t matrix_count, bool takes_vendor)
    : on(outer.on),
      whole(outer.whole),
      count(matrix_count),
      type(outer.type),
      by_vendor(takes_vendor) {}

matrices wave::make_unset(index_t element_bytes, index_t rows, index_t cols, order layout) {
  const bool by_rows = layout == order::by_rows;
  const index_t line = by_rows ? cols : rows;
  // Long lines start on 16 bytes, as the fastest products need.
  const index_t leading = line > 8 ? round_up(line, 4) : std::max<index_t>(line, 1);
  const index_t size = leading * (by_rows ? rows : cols);
  index_t bytes = 0;
  if (__builtin_mul_overflow(size, element_bytes * count, &bytes))
    whole.refuse_size("a size whose bytes fit an address space");
  void* const data = memory_.emplace_back(on.allocate(bytes)).get();
  return {data,   element_bytes, rows, cols, size, by_rows ? leading : 1, by_rows ? 1 : leading,
          by_rows};
}

matrices wave::make(index_t rows, index_t cols, order layout) {
  return make_unset(bytes_of(type), rows, cols, layout);
}

matrices wave::make_zeros(index_t element_bytes, index_t rows, index_t cols, order layout) {
  const matrices made = make_unset(element_bytes, rows, cols, layout);
  on.clear(made.data, made.batch_stride * element_bytes * count);
  return made;
}

matrices wave::make_for_svd(index_t rows, index_t cols) {
  const index_t spare = rank_revealer() != nullptr ? rank_revealing_engine::spare_lines : 0;
  return make(rows, cols + spare).col_range(0, cols);
}

void wave::copy(copy_entries work, copy_entries::purpose why) {
  work.why = why;
  work.notes = notes;
  run_widened(work);
}

void wave::copy_reals(copy_entries work, copy_entries::purpose why) {
  work.why = why;
  work.notes = notes;
  run_widened(work, false);
}

exponents wave::measure(const matrices& m, measured what) {
  const bool apart = what == measured::each_column;
  exponents found{make_zeros(sizeof(int), 1, apart ? m.cols : 1)};
  if (!apart) found.biased.col_stride = 0;
  // Lanes go across a patch, so they should do so along the nearer axis.
  const bool turned = !apart && !m.by_rows;
  const part lower = turned ? part::upper : part::lower;
  run_widened(measure_range{turned ? m.transposed() : m, found,
                            what == measured::lower_triangle ? lower : part::all});
  return found;
}

matrices wave::column_sums(sum_columns work) {
  work.sums = make_unset(sizeof(double), 1, work.from.cols, order::by_rows);
  run_widened(work);
  return work.sums;
}

void wave::multiply(const matrices& c, complex<double> alpha, const matrices& left,
                    const matrices& right, complex<double> beta) {
  if (c.rows == 0 || c.cols == 0) return;
  if (c.by_rows)
    return multiply(c.transposed(), alpha, right.transposed(), left.transposed(), beta);
  on.multiply(each(),
              {static_cast<int>(c.rows), static_cast<int>(c.cols), static_cast<int>(left.cols),
               alpha, beta, as_blas(left), as_blas(right), as_blas(c)});
}

any_batch wave::as_batch(const matrices& m, scalar_type held) const {
  return {m.data, held, count, m.rows, m.cols, m.batch_stride, m.row_stride, m.col_stride};
}

rank_revealing_engine* wave::rank_revealer() const {
  return by_vendor ? dynamic_cast<rank_revealing_engine*>(&on) : nullptr;
}

}  // namespace shoal::detail::staged
