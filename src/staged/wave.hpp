// The problems of a job that are in flight together: their operands, working memory and ledger.
#pragma once

#include <algorithm>
#include <vector>

#include "shoal/steps/checks.hpp"
#include "staged/engine.hpp"

namespace shoal::detail::staged {

enum class order { by_cols, by_rows };
/// What one exponent stands for. The triangle is that of a Hermitian matrix.
enum class measured { each_column, whole, lower_triangle };

/// What a caller may set of an `any_step`. A step gets no more lanes than it names itself.
struct launch_choices {
  int lanes;
  std::vector<index_t> sizes = {};
  int most_registers = 0;
  index_t most_workspace_bytes = unbounded;
};

class wave {
 public:
  /// Problems [first, first + count) of a job, worked on in the given type.
  wave(engine& on, const job& work, index_t first, index_t count, scalar_type type);
  /// Memory of its own for a part of the work, with no operands and no ledger. It may take other
  /// matrices than the wave's problems, such as the segments of one.
  wave(const wave& outer, index_t count, bool by_vendor);
  static wave within(const wave& outer) { return {outer, outer.count, outer.by_vendor}; }

  /// Memory that lasts as long as the wave.
  matrices make(index_t rows, index_t cols, order layout = order::by_cols);
  matrices make_unset(index_t element_bytes, index_t rows, index_t cols,
                      order layout = order::by_cols);
  matrices make_zeros(index_t element_bytes, index_t rows, index_t cols,
                      order layout = order::by_cols);
  /// By columns, and followed by the spare lines that a `rank_revealer` needs.
  matrices make_for_svd(index_t rows, index_t cols);
  /// One zero for each problem.
  template <class T>
  T* make_list() {
    return static_cast<T*>(make_zeros(sizeof(T), 1, 1).data);
  }

  /// Runs a step in the wave's type.
  template <class Step>
  void run(const Step& work) {
    on.launch(erase(work, type), count);
  }
  template <class Step>
  void run(const Step& work, launch_choices chosen) {
    any_step erased = erase(work, type);
    erased.lanes = std::min(chosen.lanes, erased.lanes);
    erased.sizes = std::move(chosen.sizes);
    erased.most_registers = chosen.most_registers;
    erased.most_workspace_bytes = chosen.most_workspace_bytes;
    on.launch(erased, count);
  }
  /// Runs a step of staging.hpp or checks.hpp.
  template <class Step>
  void run_widened(const Step& work, bool is_complex) {
    on.launch(is_complex ? erase_as<complex<double>>(work, scalar_type::c128)
                         : erase_as<double>(work, scalar_type::f64),
              count);
  }
  template <class Step>
  void run_widened(const Step& work) {
    run_widened(work, type != real_type(type));
  }
  /// Runs a step that touches no scalars.
  template <class Step>
  void run_untyped(const Step& work) {
    on.launch(erase_as<double>(work, scalar_type::f64), count);
  }

  template <class Step>
  static any_step erase(const Step& work, scalar_type type) {
    return with_scalar(type, [&]<class T>(T /*type*/) { return erase_as<T>(work, type); });
  }

  void copy(copy_entries work, copy_entries::purpose why = copy_entries::purpose::move);
  void take_in(const copy_entries& work) { copy(work, copy_entries::purpose::take_in); }
  /// A result is checked before any is delivered.
  void check(const copy_entries& work) { copy(work, copy_entries::purpose::check); }
  void deliver(const copy_entries& work) { copy(work, copy_entries::purpose::deliver); }
  /// The same for rows of reals, such as rss.
  void copy_reals(copy_entries work, copy_entries::purpose why);
  void deliver_reals(const copy_entries& work) { copy_reals(work, copy_entries::purpose::deliver); }

  exponents measure(const matrices& m, measured what);
  /// A new row of doubles, filled by `sum_columns`.
  matrices column_sums(sum_columns work);

  /// c := alpha a b + beta c. A conjugated operand must lie in the other order than c.
  void multiply(const matrices& c, complex<double> alpha, const matrices& a, const matrices& b,
                complex<double> beta);

  /// For a job of the direct route.
  any_batch as_batch(const matrices& m, scalar_type held) const;
  batch_of each() const { return {type, count}; }
  /// The engine, if the route allows its vendor's routines and it has those that reveal rank.
  rank_revealing_engine* rank_revealer() const;
  bool by_gpu_vendor() const { return by_vendor && rank_revealer() == nullptr; }

  engine& on;
  const job& whole;
  const index_t count;
  const scalar_type type;
  const bool by_vendor;  ///< Else by blocked kernels of our own, over the vendor's products.
  matrices a, b, x, y, indices;
  matrices values;  ///< As a row.
  ledger notes{};

 private:
  std::vector<std::shared_ptr<void>> memory_;
};

blas_matrix as_blas(const matrices& m);

}  // namespace shoal::detail::staged
