// An analysed pattern lives in an array of the caller's library, which the caller keeps alive.
#include "sparse.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <optional>
#include <tuple>
#include <vector>

#include "call.hpp"
#include "shoal/sparse.hpp"

namespace shoal::python {
namespace {

namespace nb = nanobind;
using detail::analysed_pattern;
using detail::any_batch;

using host_list = nb::ndarray<nb::ro, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
/// Rows, columns, indptr and indices.
using system_list = std::vector<std::tuple<index_t, index_t, host_list, host_list>>;

index_list indices_of(const host_list& list) {
  if (list.dtype() == nb::dtype<int>()) return {static_cast<const int*>(list.data()), list.size()};
  if (list.dtype() != nb::dtype<index_t>()) throw nb::type_error("indices must be int32 or int64");
  return {static_cast<const index_t*>(list.data()), list.size()};
}

std::vector<csr_indices> indices_of(const system_list& systems) {
  std::vector<csr_indices> all;
  all.reserve(systems.size());
  for (const auto& [rows, cols, indptr, indices] : systems) {
    all.push_back({rows, cols, indices_of(indptr), indices_of(indices)});
  }
  return all;
}

std::size_t pattern_bytes(const system_list& systems) {
  return detail::pattern_bytes(indices_of(systems));
}

analysed_pattern analyse_pattern(int device, stream_handle stream, const system_list& systems,
                                 const nb::ndarray<nb::c_contig>& memory) {
  const auto all = indices_of(systems);
  const nb::gil_scoped_release unlocked;
  const device_scope scope(device, stream);
  return detail::analyse_pattern(scope.where(), all, memory.data(), memory.nbytes());
}

/// An integer for each system of each problem.
template <class T>
std::span<T> by_system(any_batch view) {
  if (view.rows > 1) {
    const bool packed = view.count <= 1 || view.batch_stride == view.rows;
    view.batch_stride = packed ? view.row_stride : 0;
  }
  view.count *= view.rows;
  return list_of<T>(view);
}

/// LSMR if there is a `damp`, else conjugate gradients. The leading axes of `x` are the batch.
/// `memory` holds the pattern, which has no addresses in it, and so streams as a shared operand.
void iterate(const site& at, stream_handle stream, const input& values, const input& b,
             const std::optional<input>& x0, const output& x, const output& norms,
             const output& iterations, const output& statuses, const analysed_pattern& analysed,
             const input& memory, std::optional<double> tol, std::optional<index_t> max_iter,
             std::optional<double> damp, bool scale_columns) {
  const auto body = [&](executor where, const any_batch& entries, const any_batch& sides,
                        const any_batch& starts, const any_batch& solutions,
                        const any_batch& residuals, const any_batch& counts, const any_batch& codes,
                        const any_batch& words) {
    analysed_pattern pattern = analysed;
    pattern.memory = words.data;
    pattern.on_gpu = where.on_gpu();
    const sparse_operands operands{given(entries), given(sides),
                                   x0 ? given(starts) : output_batch{}};
    const sparse_results results{given(solutions), given(residuals), by_system<index_t>(counts),
                                 by_system<status>(codes)};
    if (damp) {
      lsmr(where, pattern, operands, results, {*damp, scale_columns, {tol, max_iter}});
    } else {
      cg(where, pattern, operands, results, {tol, max_iter});
    }
  };
  const batch_shape batch = batch_of(x, 1);
  stack start(x0.value_or(b), batch, 1);
  if (!x0) start.first.rows = 0;
  for_each_run(at, stream, batch, body, stack(values, batch, 1), stack(b, batch, 1), start,
               stack(x, batch), stack(norms, batch), stack(iterations, batch),
               stack(statuses, batch), stack(memory, batch, 1));
}

}  // namespace

void define_sparse(nb::module_& module) {
  nb::class_<analysed_pattern>(module, "AnalysedPattern");  // NOLINT(bugprone-unused-raii)
  module.def("pattern_bytes", pattern_bytes);
  module.def("analyse_pattern", analyse_pattern);
  const auto arg = nb::arg();
  const auto optional = nb::arg().none();
  module.def("iterate", iterate, arg, arg, arg, arg, optional, arg, arg, arg, arg, arg, arg,
             optional, optional, optional, arg);
}

}  // namespace shoal::python
