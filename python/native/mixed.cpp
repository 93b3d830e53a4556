// Lists of arrays as batches of mixed sizes. Unless they are streamed, only their addresses, sizes
// and strides are copied.
#include "mixed.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include "batch/steps.hpp"
#include "call.hpp"
#include "shoal/mixed.hpp"
#include "shoal/steps/gathering.hpp"
#include "streamed_lists.hpp"

namespace shoal::python {
namespace {

namespace nb = nanobind;
using detail::any_batch;
using detail::any_mixed;
using detail::routine;

template <class Array>
matrix_list matrices_of(const std::vector<Array>& arrays) {
  if (arrays.empty()) throw std::invalid_argument("a list is empty");
  matrix_list each;
  each.reserve(arrays.size());
  for (const Array& array : arrays) {
    if (each.emplace_back(stack(input(array), {}, array.ndim()).first).type != each[0].type)
      throw nb::type_error("the arrays of a list must have one dtype");
  }
  return each;
}

struct largest_sizes {
  explicit largest_sizes(const matrix_list& all)
      : rows(std::ranges::max(all, {}, &any_batch::rows).rows),
        cols(std::ranges::max(all, {}, &any_batch::cols).cols) {}

  index_t rows, cols;
};

/// One operand's lists, in one block of words: pointers, pairs of strides, rows and columns.
class table {
 public:
  table(const matrix_list& each, largest_sizes most)
      : count_(std::ssize(each)), words_(4 * each.size()), type_(each[0].type), most_(most) {
    std::vector<int> sizes(2 * each.size());
    for (index_t p = 0; p < count_; ++p) {
      const any_batch& one = each[p];
      words_[p] = reinterpret_cast<index_t>(one.data);
      words_[count_ + 2 * p] = one.row_stride;
      words_[count_ + 2 * p + 1] = one.col_stride;
      // The library refuses a largest size that an int cannot hold.
      sizes[p] = static_cast<int>(one.rows);
      sizes[count_ + p] = static_cast<int>(one.cols);
    }
    std::memcpy(&words_[3 * count_], sizes.data(), sizes.size() * sizeof(int));
  }

  /// The operand, with its lists where the call runs. They last as long as this does.
  any_mixed place(detail::staged::runner& on) {
    using detail::write_words;
    placed_ = on.allocate(std::ssize(words_) * index_t{sizeof(index_t)});
    auto* const words = static_cast<index_t*>(placed_.get());
    for (index_t first = 0; first < std::ssize(words_); first += write_words::capacity) {
      write_words step{
          words + first, std::min<index_t>(std::ssize(words_) - first, write_words::capacity), {}};
      std::copy_n(&words_[first], step.count, step.words);
      on.launch(detail::staged::erase_as<double>(step, detail::scalar_type::f64), 1);
    }
    const std::span sizes(reinterpret_cast<const int*>(words + 3 * count_), 2 * count_);
    return {.data = static_cast<void* const*>(placed_.get()),
            .type = type_,
            .count = count_,
            .rows = up_to(most_.rows, sizes.first(count_)),
            .cols = up_to(most_.cols, sizes.last(count_)),
            .strides = words + count_};
  }

 private:
  index_t count_;
  std::vector<index_t> words_;
  detail::scalar_type type_;
  largest_sizes most_;
  std::shared_ptr<void> placed_;
};

using inputs = std::vector<input>;
using outputs = std::vector<output>;

/// A result with a problem for each entry of its first axis.
any_batch by_problem(const output& array) {
  const batch_shape batch = batch_of(array, array.ndim() - 1);
  const std::array stacks{stack(array, batch)};
  return runs(batch, stacks).part(stacks[0], 0);
}

/// Calls `body(where, results, a, b, x)` without the GIL, on all the problems or on each piece.
template <class Body>
void run(const site& at, stream_handle stream, const listed_operands& all, Body body) {
  // Pieces state the sizes of the whole, so they share one kernel and its limits.
  const std::array most{largest_sizes(all.a), largest_sizes(all.b), largest_sizes(all.x)};
  const auto queue = [&](executor where, const listed_operands& some) {
    detail::submit_steps(where, [&](detail::staged::engine& on) {
      // Device memory is let go while the back end's context is current.
      table a(some.a, most[0]);
      table b(some.b, most[1]);
      table x(some.x, most[2]);
      body(where, some.results, a.place(on), b.place(on), x.place(on));
    });
  };
  if (at.pipeline != nullptr) return stream_lists(*at.pipeline, all, queue);
  const nb::gil_scoped_release unlocked;
  const device_scope scope(at.device, stream);
  queue(scope.where(), all);
}

template <routine Solver>
void square_systems(const site& at, stream_handle stream, const output& statuses, const inputs& a,
                    const inputs& b, const outputs& x) {
  run(at, stream, {matrices_of(a), matrices_of(b), matrices_of(x), {by_problem(statuses)}},
      [](executor where, std::span<const any_batch> results, const auto&... operands) {
        detail::batch_mixed_system(where, Solver, operands..., list_of<status>(results[0]));
      });
}

void least_squares(const site& at, stream_handle stream, const output& statuses, const inputs& a,
                   const inputs& b, const outputs& x, const output& rss, const output& ranks,
                   std::optional<double> rcond) {
  const std::vector wanted{by_problem(rss), by_problem(ranks), by_problem(statuses)};
  run(at, stream, {matrices_of(a), matrices_of(b), matrices_of(x), wanted},
      [&](executor where, std::span<const any_batch> results, const auto&... operands) {
        detail::batch_mixed_lstsq(where, operands..., results[0], list_of<int>(results[1]),
                                  list_of<status>(results[2]), rcond.value_or(default_rcond));
      });
}

}  // namespace

void define_mixed(nb::module_& module) {
  module.def("mixed_solve", square_systems<routine::solve>);
  module.def("mixed_solve_spd", square_systems<routine::solve_spd>);
  module.def("mixed_solve_symmetric", square_systems<routine::solve_symmetric>);
  module.def("mixed_solve_hermitian", square_systems<routine::solve_hermitian>);
  module.def("mixed_solve_lower", square_systems<routine::solve_lower>);
  module.def("mixed_solve_upper", square_systems<routine::solve_upper>);
  module.def("mixed_lstsq", least_squares, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
             nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
}

}  // namespace shoal::python
