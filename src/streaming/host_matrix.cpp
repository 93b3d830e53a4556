#include "streaming/host_matrix.hpp"

#include <algorithm>
#include <atomic>

#include "cpu/engine.hpp"
#include "cpu/threads.hpp"
#include "staged/pass_layout.hpp"

namespace shoal::detail::streaming {
namespace {

/// Calls `visit(entries, first, last)` on ranges of columns that cover m, over threads.
template <class Visit>
void share_columns(scalar_type type, const matrices& m, index_t columns_together, Visit visit) {
  if (m.rows == 0 || m.cols == 0) return;
  const index_t groups = ceil_div(m.cols, columns_together);
  const auto worth =
      static_cast<index_t>(static_cast<double>(m.rows) * m.cols / host::work_for_a_thread);
  const auto threads = static_cast<int>(std::clamp<index_t>(worth, 1, host::max_threads()));
  with_scalar(type, [&]<class T>(T /*type*/) {
    host::for_each_range(groups, threads, [&](int /*thread*/, index_t first, index_t last) {
      for (index_t j = first * columns_together; first < last; ++first, j += columns_together) {
        visit(m.of<T>(0), j, std::min(j + columns_together, m.cols));
      }
    });
  });
}

/// Calls `visit(entry)` on one part of m, in the order of its memory.
template <class Visit>
void for_each_entry(scalar_type type, const matrices& m, part which, Visit visit) {
  const matrices lines = m.by_rows ? m.transposed() : m;
  const bool lower = which == part::lower;
  share_columns(type, lines, 1, [&](auto entries, index_t j, index_t /*last*/) {
    const index_t end = lower && m.by_rows ? std::min(j + 1, lines.rows) : lines.rows;
    for (index_t i = lower && !m.by_rows ? j : 0; i < end; ++i) visit(entries(i, j));
  });
}

}  // namespace

matrices matrix_of(const any_batch& v, bool conjugated) {
  const pass_array array = staged::array_of(v);
  return {v.data,
          bytes_of(v.type),
          v.rows,
          v.cols,
          0,
          array.step[0],
          array.step[1],
          staged::nearest_first(array)[0] == 1,
          conjugated && v.type != real_type(v.type)};
}

any_batch batch_of(const matrices& m, scalar_type type) {
  return {m.data, type, 1, m.rows, m.cols, 0, m.row_stride, m.col_stride};
}

any_batch problems_of(any_batch v, index_t first, index_t count) {
  if (v.rows > 0 && v.cols > 0)
    v.data = static_cast<std::byte*>(v.data) + first * v.batch_stride * bytes_of(v.type);
  v.count = count;
  return v;
}

void copy_on_host(const any_batch& from, const any_batch& to) {
  host::run_steps([&](staged::runner& on) { staged::run(on, staged::copy_job(from, to, false)); });
}

void fill_with_zeros(scalar_type type, const matrices& m) {
  for_each_entry(type, m, part::all, []<class T>(T& entry) { entry = T(0); });
}

void fill_with_nan(scalar_type type, const matrices& m) {
  for_each_entry(type, m, part::all, []<class T>(T& entry) { entry = not_a_number<T>(); });
}

bool is_all_finite(scalar_type type, const matrices& m, part read) {
  std::atomic<bool> finite{true};
  for_each_entry(type, m, read, [&](const auto& entry) {
    if (!is_finite(entry)) finite.store(false, std::memory_order_relaxed);
  });
  return finite;
}

bool has_zero_on_diagonal(scalar_type type, const matrices& m) {
  return with_scalar(type, [&]<class T>(T zero) {
    for (index_t i = 0; i < m.rows; ++i) {
      if (m.of<T>(0)(i, i) == zero) return true;
    }
    return false;
  });
}

void interchange_rows(scalar_type type, const matrices& m, std::span<const int> pivots,
                      index_t first) {
  // Several cache lines of a row at once, or one column, which stays in the cache.
  const index_t together = m.by_rows ? 64 : 1;
  share_columns(type, m, together, [&](auto entries, index_t left, index_t right) {
    const index_t next = std::min(right, m.cols - 1);
    for (index_t k = first; k < std::ssize(pivots); ++k) {
      // Pivots lie at random, so a column is fetched in order while the one before it is swapped.
      if (!m.by_rows) __builtin_prefetch(&entries(k, next), 1, 2);
      for (index_t j = left; j < right; ++j) std::swap(entries(k, j), entries(pivots[k], j));
    }
  });
}

}  // namespace shoal::detail::streaming
