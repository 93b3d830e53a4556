// Batch kernels for square matrices. A kernel names an item's operands and calls ops/.
#pragma once

#include "shoal/core/computed_view.hpp"
#include "shoal/kernels/arguments.hpp"
#include "shoal/ops/cholesky_solve.hpp"
#include "shoal/ops/lu_solve.hpp"
#include "shoal/ops/solve.hpp"
#include "shoal/ops/solve_spd.hpp"

namespace shoal::detail {

struct cholesky_kernel {
  template <class Mesh, class Item, class Space>
  static SHOAL_FN auto run(const Mesh& mesh, const Item& it, Space space) {
    return run_cholesky(mesh, it.a(), it.x(it.n(), it.n()), space);
  }
};

struct lu_factor_kernel {
  template <class Mesh, class Item, class Space>
  static SHOAL_FN auto run(const Mesh& mesh, const Item& it, Space space) {
    return run_lu_factor(mesh, it.a(), it.x(it.n(), it.n()), it.indices(), 0, space);
  }
};

struct lu_solve_kernel {
  template <class Mesh, class Item, class Space>
  static SHOAL_FN auto run(const Mesh& mesh, const Item& it, Space space) {
    return run_lu_solve(mesh, it.a(), it.indices(), it.b(), it.x(it.n(), it.k()), space);
  }
};

/// With a Kind of symmetry, the Solver is given the whole matrix that a's lower triangle stands
/// for.
template <class Solver, symmetry Kind = symmetry::none>
struct square_system_kernel {
  template <class Mesh, class Item, class Space>
  static SHOAL_FN auto run(const Mesh& mesh, const Item& it, Space space) {
    return solve_square_system<Solver>(mesh, unfolded<Kind>(it.a()), it.b(), it.x(it.n(), it.k()),
                                       discard{}, space);
  }

  /// For tiles that leave room for too few warps to hide the wait for memory. Each group fetches
  /// the matrix of one that will start a few microseconds later.
  struct prefetching {
    template <class Mesh, class Item>
    static SHOAL_FN auto run(const Mesh& mesh, const Item& it, in_registers space) {
      static_assert(Kind == symmetry::none);
      constexpr index_t bytes_ahead = index_t{8} << 20;
      const index_t bytes = it.n() * it.n() * index_t{sizeof(typename Item::shape_type::scalar)};
      // Ahead of the group's own loads, it would hold them up.
      return solve_square_system<Solver>(
          mesh, it.a(), it.b(), it.x(it.n(), it.k()), discard{}, space, [&]() SHOAL_INLINE_LAMBDA {
            prefetch<Solver::triangle>(mesh, it.later(bytes_ahead / bytes).a());
          });
    }
  };

  struct estimating {
    template <class Mesh, class Item, class Space>
    static SHOAL_FN auto run(const Mesh& mesh, const Item& it, Space space) {
      return solve_square_system<Solver>(mesh, unfolded<Kind>(it.a()), it.b(), it.x(it.n(), it.k()),
                                         it.condition(), space);
    }
  };
};

using solve_kernel = square_system_kernel<general_solver>;
using solve_spd_kernel = square_system_kernel<spd_solver>;
using cholesky_solve_kernel = square_system_kernel<factored_spd_solver>;
using solve_lower_kernel = square_system_kernel<triangular_solver<part::lower>>;
using solve_upper_kernel = square_system_kernel<triangular_solver<part::upper>>;

}  // namespace shoal::detail
