// The batch kernels as the CUDA back end launches them, on the emulated GPU.
#include "shoal/kernels/drivers.hpp"

#include <cmath>

#include "shoal/kernels/orthogonal.hpp"
#include "shoal/kernels/spectral.hpp"
#include "support/emulator.hpp"
#include "support/fixture.hpp"
#include "support/least_squares.hpp"

namespace shoal::testing {
namespace {

using namespace detail;

/// Least squares on 3 columns: a fast pass on a mesh 2 wide, with chunks of 2 right-hand sides,
/// the general pass over what it left pending, and the merge.
template <int Lanes>
void three_kernels(routine what, const job_operands& at) {
  static int turn = 0;
  const auto order = static_cast<turn_order>(turn++ % 3);
  job work = make_job(what, at);
  arguments& args = work.args;
  set_chunks(args, 2);
  std::vector<status> of_chunks(args.items());
  args.statuses = of_chunks.data();

  using fast = shape<double, index_t, fixed<3>, at_most<2>, fixed<Lanes>>;
  emulate(ceil_div(args.items(), 32 / Lanes), 32, order, [&] {
    run_in_registers<try_lstsq_kernel, fast, Lanes / 2, emulated_machine>(emulated_lanes<Lanes>(),
                                                                          args);
  });

  args.only_pending = true;
  args.workspace_bytes = workspace_bytes(work, {32, 32, sizeof(double)});
  std::vector<double> shared(2 * args.workspace_bytes / sizeof(double), NAN);
  emulate(2, 64, order, [&] {
    run_in_workspace<tall_lstsq_kernel, shape<double>, 32, emulated_machine>(emulated_lanes<32>(),
                                                                             args, shared.data());
  });

  block_scratch scratch{};
  emulate(3, 64, order, [&] {
    merge_all_chunks<double, emulated_machine>(emulated_block<64>(scratch), args, at.statuses);
  });
}

TEST(drivers, pass_doubtful_problems_on_and_merge_chunks) {
  reference::generator random(scalar_type::f64, 7);
  request asked{routine::lstsq, {}};
  for (int p = 0; p < 45; ++p) {
    asked.a.push_back(random.conditioned(21, 3, p % 4 == 1 ? 2 : 3, 10));
    asked.b.push_back(random.normal(21, 5));
  }
  for (const auto run : {three_kernels<4>, three_kernels<16>}) {
    const backend on{"drivers", scalar_type::f64, false, {}, run, 3};
    const answer calm = on.solve(asked);
    expect_lapack_least_squares(asked, calm, on.type);

    request spoilt = asked;
    spoilt.b[43](20, 4) = INFINITY;
    const answer got = on.solve(spoilt);
    EXPECT_EQ(got.statuses[43], status::not_finite);
    EXPECT_TRUE(got.x[43].all_nan() && got.y[43].all_nan());
    EXPECT_EQ(got.ranks[43], 0);
    EXPECT_EQ(got.x[44], calm.x[44]);
  }
}

/// Least squares on 3 columns that lie by columns, in blocks of 16 rows on a mesh of 4 x 2.
template <class Sides>
void in_runs_of_rows(routine what, const job_operands& at) {
  static int turn = 0;
  const arguments args = make_job(what, at).args;
  using fast =
      shape<double, index_t, fixed<3>, fixed<2>, fixed<16>, operand_layout<fixed<1>>, Sides>;
  emulate(ceil_div(args.items(), 4), 32, static_cast<turn_order>(turn++ % 3), [&] {
    run_in_registers<try_lstsq_kernel, fast, 4, emulated_machine>(emulated_lanes<8>(), args);
  });
}

TEST(drivers, deal_whole_blocks_of_columns_in_runs_and_the_rest_singly) {
  reference::generator random(scalar_type::f64, 7);
  for (const index_t rows : {15, 16, 17, 32, 45}) {
    request asked{routine::lstsq, {}, {}, layout::col_major};
    for (int p = 0; p < 5; ++p) {
      asked.a.push_back(random.conditioned(rows, 3, 3, 10));
      asked.b.push_back(random.normal(rows, 2));
    }
    const auto solve = [&](auto run) {
      return backend{"runs", scalar_type::f64, false, {}, run, 3}.solve(asked);
    };
    const answer got = solve(in_runs_of_rows<operand_layout<fixed<1>>>);
    expect_lapack_least_squares(asked, got, scalar_type::f64);
    EXPECT_EQ(solve(in_runs_of_rows<operand_layout<>>).x, got.x);
  }
}

TEST(drivers, gather_the_results_of_a_block_of_lone_threads) {
  static int turn = 0;
  const auto run = [](routine what, const job_operands& at) {
    const arguments args = make_job(what, at).args;
    std::vector<double> buffer(32 * (6 + 4 + 2), NAN);
    emulate(ceil_div(args.problems, 32), 32, static_cast<turn_order>(turn++ % 3), [&] {
      run_buffered<svd_kernel, shape<double, fixed<3>, fixed<2>>, 32, emulated_machine>(
          args, buffer.data());
    });
  };
  const backend on{"buffered", scalar_type::f64, false, {}, run, 3};
  reference::generator random(on.type, 7);
  request asked{routine::svd, {}};
  for (int p = 0; p < 45; ++p) asked.a.push_back(random.normal(3, 2));
  const answer got = on.solve(asked);
  EXPECT_EQ(got.statuses, std::vector(45, status::ok));
  for (int p = 0; p < 45; ++p) {
    const matrix values{{got.values[p](0), 0}, {0, got.values[p](1)}};
    EXPECT_LT(reference::factor_ratio(asked.a[p], got.x[p] * values, got.y[p], on.type),
              ratio_limit);
  }
}

}  // namespace
}  // namespace shoal::testing
