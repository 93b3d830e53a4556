// A checked call of `lsmr` or `cg`, the choice of its routes, and its steps on the GPU.
#pragma once

#include <functional>
#include <span>

#include "shoal/steps/sparse.hpp"
#include "staged/runner.hpp"

namespace shoal::detail::staged {

/// SHOAL_SPARSE_ROUTE. The CPU takes the first two as one thread for each problem, and the last two
/// as all threads for one problem after another.
enum class sparse_route { automatic, group, block, grid, cusparse };

struct sparse_job {
  scalar_type type;
  sparse_problems problems;
  std::span<const sparse_shape> shapes;  ///< The host's copy.
  sparse_route route = sparse_route::automatic;

  /// How many of the systems, from the first, are better spread over the whole machine, one problem
  /// after another. That costs each iteration about as much as `overhead` work in one group.
  index_t spread_count(index_t overhead) const;

  struct sizes {
    index_t vectors = 0, values = 0, both = 0;
  };
  /// The most numbers that a system of [first, last) works in.
  sizes most_sizes(index_t first, index_t last) const;

  sparse_problems part(index_t first, index_t last) const {
    sparse_problems some = problems;
    some.first = first;
    some.last = last;
    return some;
  }

  /// Whether it is one large system, or is to be treated as such.
  bool wants_library() const;
};

/// Calls `use.template operator()<Method, T>()`.
template <class Use>
void with_method(const sparse_job& work, Use use) {
  const auto typed = [&]<class T>(T /*type*/) {
    if (work.problems.settings.method == sparse_method::cg)
      return use.template operator()<cg_method, T>();
    use.template operator()<lsmr_method, T>();
  };
  work.type == scalar_type::f32 ? typed(float{}) : typed(double{});
}

/// y := a x, for a matrix that is not empty.
struct csr_product {
  scalar_type type;
  index_t rows, cols, entries;
  const int *starts, *indices;
  const void *values, *x;
  void* y;
};

/// What the GPU's steps need beside a runner.
struct sparse_device {
  index_t multiprocessors;
  index_t shared_room;  ///< The bytes that one block may have for its workspace.
  /// Returns a function that queues the product. Empty if no library is to be used.
  std::function<std::function<void()>(const csr_product&)> plan_product = {};
  /// Waits for the stream and reads device memory. Empty if the call only prepares.
  std::function<sparse_phase(const sparse_phase*)> read = {};
};

void run(runner& on, const sparse_device& device, const sparse_job& work);

}  // namespace shoal::detail::staged
