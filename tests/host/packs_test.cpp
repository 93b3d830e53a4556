// The kernels that hold a problem in each SIMD lane, on each instruction set.
#include <algorithm>
#include <cmath>

#include "cpu/backend.hpp"
#include "reference/lapack.hpp"
#include "reference/scoped_setting.hpp"
#include "support/fixture.hpp"
#include "support/least_squares.hpp"

namespace shoal::testing {
namespace {

constexpr scalar_type real_types[] = {scalar_type::f32, scalar_type::f64};

/// Two packs of the widest kind, and part of a third.
constexpr int count = 37;

class instruction_sets : public ::testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (detail::host::instruction_set() != GetParam()) GTEST_SKIP() << "not on this processor";
  }

 private:
  reference::scoped_setting setting_{"SHOAL_SIMD", GetParam()};
};

bool same_bits(const matrix& a, const matrix& b) {
  return std::ranges::equal(std::as_bytes(std::span(a.entries())),
                            std::as_bytes(std::span(b.entries()))) ||
         (a.all_nan() && b.all_nan());
}

/// Solves a batch, and expects each problem to get the same bits when it is solved alone.
answer solve_in_company(scalar_type type, const request& asked) {
  answer all = cpu_backend(type).solve(asked);
  for (std::size_t p = 0; p < asked.a.size(); ++p) {
    request one{asked.what, {asked.a[p]}, {}, asked.order};
    if (!asked.b.empty()) one.b = {asked.b[p]};
    const answer alone = cpu_backend(type).solve(one);
    EXPECT_EQ(alone.statuses[0], all.statuses[p]) << p;
    EXPECT_TRUE(same_bits(alone.x[0], all.x[p]) && same_bits(alone.y[0], all.y[p]) &&
                same_bits(alone.values[0], all.values[p]))
        << p;
  }
  return all;
}

/// Of every rank, and so large or small that a product of two entries would leave the range.
matrix hard_three_by_three(reference::generator& random, scalar_type type, int p) {
  const int far = type == scalar_type::f32 ? 100 : 900;
  const double scale = std::ldexp(1, (p % 3 - 1) * far);
  if (p % 5 == 4) return matrix::identity(3) * scale;
  if (p % 5 == 0) return {3, 3, p % 2 * scale};
  return (random.conditioned(3, 3, p % 5, 1000) * scale).rounded_to(type);
}

TEST_P(instruction_sets, solve_spd_with_a_status_for_each_lane) {
  for (const scalar_type type : real_types) {
    reference::generator random(type, 5);
    for (index_t n = 1; n <= 11; ++n) {
      request asked{routine::solve_spd, {}};
      for (int p = 0; p < count; ++p) {
        asked.a.push_back(random.spd(n));
        asked.b.push_back(random.normal(n, 1));
      }
      asked.a[2](n - 1, n - 1) = -1;
      asked.a[35](n - 1, 0) = INFINITY;
      const answer solved = cpu_backend(type).solve(asked);
      const answer factored = cpu_backend(type).solve({routine::cholesky, asked.a});
      EXPECT_EQ(solved.statuses, factored.statuses);
      for (int p = 0; p < count; ++p) {
        const matrix& l = factored.x[p];
        if (p == 2 || p == 35) {
          EXPECT_EQ(solved.statuses[p],
                    p == 2 ? status::not_positive_definite : status::not_finite);
          EXPECT_TRUE(solved.x[p].all_nan() && l.all_nan());
          continue;
        }
        EXPECT_EQ(solved.statuses[p], status::ok);
        EXPECT_LT(reference::solve_ratio(asked.a[p], asked.b[p], solved.x[p], type), ratio_limit);
        EXPECT_LT(reference::factor_ratio(asked.a[p], l, l.adjoint(), type), ratio_limit);
      }
    }
  }
}

TEST_P(instruction_sets, solve_in_every_layout_whatever_the_neighbours) {
  for (const scalar_type type : real_types) {
    reference::generator random(type, 6);
    for (const routine what : {routine::solve_spd, routine::solve}) {
      for (const auto& [n, k] :
           {std::pair(2, 1), {3, 1}, {3, 3}, {4, 1}, {7, 1}, {8, 1}, {8, 2}, {19, 5}}) {
        request asked{what, {}};
        for (int p = 0; p < count; ++p) {
          asked.a.push_back(what == routine::solve ? random.normal(n, n) : random.spd(n));
          asked.b.push_back(random.normal(n, k));
        }
        asked.a[1] = matrix(n, n);
        asked.b[34](n - 1, k - 1) = NAN;
        for (const layout order : all_layouts) {
          SCOPED_TRACE(std::string(name(what)) + " " + describe(n, n, k, order));
          asked.order = order;
          const answer got = solve_in_company(type, asked);
          EXPECT_EQ(got.statuses[1],
                    what == routine::solve ? status::singular : status::not_positive_definite);
          EXPECT_EQ(got.statuses[34], status::not_finite);
          EXPECT_TRUE(got.x[1].all_nan() && got.x[34].all_nan());
          for (int p = 0; p < count; ++p) {
            if (p == 1 || p == 34) continue;
            EXPECT_LT(reference::solve_ratio(asked.a[p], asked.b[p], got.x[p], type), ratio_limit);
          }
        }
      }
    }
  }
}

TEST_P(instruction_sets, invert_three_by_three) {
  for (const scalar_type type : real_types) {
    reference::generator random(type, 7);
    request asked{routine::inv, {}};
    for (int p = 0; p < count; ++p) asked.a.push_back(random.normal(3, 3));
    asked.a[17] = matrix(3, 3, 1);
    for (const layout order : all_layouts) {
      asked.order = order;
      const answer got = solve_in_company(type, asked);
      for (int p = 0; p < count; ++p) {
        EXPECT_EQ(got.statuses[p], p == 17 ? status::singular : status::ok);
        if (p == 17) continue;
        EXPECT_LT(reference::solve_ratio(asked.a[p], matrix::identity(3), got.x[p], type),
                  ratio_limit);
      }
    }
  }
}

TEST_P(instruction_sets, decompose_three_by_three_of_any_rank_and_scale) {
  for (const scalar_type type : real_types) {
    reference::generator random(type, 8);
    for (const routine what : {routine::eigh, routine::svd}) {
      const bool symmetric = what == routine::eigh;
      request asked{what, {}};
      for (int p = 0; p < count; ++p) {
        matrix& a = asked.a.emplace_back(hard_three_by_three(random, type, p));
        if (symmetric) a = (a - a.adjoint() * -1).rounded_to(type);
      }
      asked.a[6](2, 1) = NAN;
      for (const layout order : all_layouts) {
        asked.order = order;
        const answer got = solve_in_company(type, asked);
        EXPECT_TRUE(got.x[6].all_nan() && got.values[6].all_nan());
        for (int p = 0; p < count; ++p) {
          SCOPED_TRACE(std::string(name(what)) + " " + std::to_string(p));
          EXPECT_EQ(got.statuses[p], p == 6 ? status::not_finite : status::ok);
          if (p == 6) continue;
          const matrix& a = asked.a[p];
          const matrix expected =
              symmetric ? reference::lapack_eigenvalues(a) : reference::lapack_singular_values(a);
          EXPECT_LE((got.values[p] - expected).norm(),
                    ratio_limit * reference::epsilon(type) * a.norm());
          const matrix right = symmetric ? got.x[p].adjoint() : got.y[p];
          EXPECT_LT(reference::orthogonality_ratio(got.x[p], type), ratio_limit);
          EXPECT_LT(reference::orthogonality_ratio(right.adjoint(), type), ratio_limit);
          if (a.norm() == 0) continue;
          matrix values(3, 3);
          for (int i = 0; i < 3; ++i) values(i, i) = got.values[p](i);
          EXPECT_LT(reference::factor_ratio(a, got.x[p] * values, right, type), ratio_limit);
        }
      }
    }
  }
}

TEST_P(instruction_sets, fit_problems_of_mixed_rank) {
  for (const scalar_type type : real_types) {
    reference::generator random(type, 3);
    for (const layout order : all_layouts) {
      const index_t m = random.between(9, 150);
      SCOPED_TRACE(describe(m, 9, 1, order));
      request asked{routine::lstsq, {}, {}, order};
      for (int p = 0; p < count; ++p) {
        asked.a.push_back(random.conditioned(m, 9, p % 7 == 0 ? 5 : 9, 10));
        asked.b.push_back(random.normal(m, 1));
      }
      expect_lapack_least_squares(asked, solve_in_company(type, asked), type);
    }
  }
}

TEST_P(instruction_sets, fit_long_float_problems_with_the_cut_off_of_float) {
  const scalar_type type = scalar_type::f32;
  reference::generator random(type, 10);
  for (const layout order : all_layouts) {
    const index_t m = random.between(1025, 1100), n = random.between(3, 9);
    const index_t k = random.between(1, 5);
    SCOPED_TRACE(describe(m, n, k, order));
    request asked{routine::lstsq, {}, {}, order};
    for (int p = 0; p < 11; ++p) {
      // Rounded to float, those of lower rank would have full rank by the cut-off of double.
      asked.a.push_back(random.conditioned(m, n, p % 4 == 1 ? n - 1 : n, 10));
      asked.b.push_back(random.normal(m, k));
    }
    const answer got = cpu_backend(type).solve(asked);
    expect_lapack_least_squares(asked, got, type);
    std::ranges::reverse(asked.a);
    std::ranges::reverse(asked.b);
    const answer reversed = cpu_backend(type).solve(asked);
    for (int p = 0; p < 11; ++p) EXPECT_TRUE(same_bits(reversed.x[10 - p], got.x[p])) << p;
  }
}

TEST_P(instruction_sets, keep_long_float_problems_to_the_range_of_float) {
  const scalar_type type = scalar_type::f32;
  reference::generator random(type, 11);
  const matrix a = random.normal(1500, 5), b = random.normal(1500, 2);
  const double far = 0x1p100;
  request asked{routine::lstsq,
                {a, a * far, a * (1 / far), a * (1 / far), a},
                {b, b * far, b * (1 / far), b * far, b}};
  asked.a[4](1499, 4) = NAN;
  const answer got = cpu_backend(type).solve(asked);
  for (int p = 0; p < 3; ++p) {
    EXPECT_EQ(got.statuses[p], status::ok);
    EXPECT_LT(reference::least_squares_ratio(a, b, got.x[p], type), ratio_limit);
  }
  EXPECT_EQ(got.y[1](0, 0).real(), INFINITY);
  for (const int p : {3, 4}) {
    EXPECT_EQ(got.statuses[p], status::not_finite);
    EXPECT_EQ(got.ranks[p], 0);
    EXPECT_TRUE(got.x[p].all_nan() && got.y[p].all_nan());
  }
}

TEST_P(instruction_sets, take_larger_problems_in_a_large_batch) {
  for (const auto& [type, n] : {std::pair(scalar_type::f32, 128), {scalar_type::f64, 65}}) {
    reference::generator random(type, 9);
    const auto solve_copies = [type = type](const request& few) {
      request many{few.what, {}};
      for (int p = 0; p < 66; ++p) {
        many.a.push_back(few.a[p == 65 ? 1 : 0]);
        many.b.push_back(few.b[p == 65 ? 1 : 0]);
      }
      const answer all = cpu_backend(type).solve(many);
      for (int p = 1; p < 65; ++p) EXPECT_TRUE(same_bits(all.x[p], all.x[0])) << p;
      const auto ends = [](const auto& list) { return std::vector{list.front(), list.back()}; };
      return answer{ends(all.x), ends(all.y), ends(all.ranks), ends(all.statuses)};
    };
    const matrix a = random.spd(n);
    const matrix b = random.normal(n, 2);
    const answer solved = solve_copies({routine::solve_spd, {a, a * -1}, {b, b}});
    EXPECT_LT(reference::solve_ratio(a, b, solved.x[0], type), ratio_limit);
    EXPECT_EQ(solved.statuses, (std::vector{status::ok, status::not_positive_definite}));

    const index_t m = type == scalar_type::f32 ? 1025 : 260;
    const request fits{routine::lstsq,
                       {random.normal(m, 65), random.conditioned(m, 65, 3, 10)},
                       {random.normal(m, 1), random.normal(m, 1)}};
    const answer fitted = solve_copies(fits);
    expect_lapack_least_squares(fits, fitted, type);
    const answer by_lapack = cpu_backend(type).solve(routine::lstsq, fits.a[1], fits.b[1]);
    EXPECT_TRUE(same_bits(fitted.x[1], by_lapack.x[0]));
  }
}

TEST_P(instruction_sets, leave_a_lone_larger_problem_to_scalars_or_lapack) {
  const auto routed = backends_on(detail::route::vendor, real_types);
  for (const backend& lapack : routed) {
    if (lapack.on_gpu) continue;
    const backend& chooser = cpu_backend(lapack.type);
    reference::generator random(lapack.type, 10);
    for (const index_t n : {33, 64}) {
      for (const index_t rank : {n, n - 1}) {
        const request fit{
            routine::lstsq, {random.conditioned(3 * n, n, rank, 10)}, {random.normal(3 * n, 2)}};
        const answer fitted = chooser.solve(fit);
        expect_lapack_least_squares(fit, fitted, lapack.type);
        EXPECT_TRUE(same_bits(fitted.x[0], lapack.solve(fit).x[0]));
        const request qr{routine::qr, fit.a};
        EXPECT_TRUE(same_bits(chooser.solve(qr).x[0], lapack.solve(qr).x[0]));
      }

      request system{routine::solve, {random.normal(n, n)}, {random.normal(n, 1)}};
      const matrix x = chooser.solve(system).x[0];
      EXPECT_LT(reference::solve_ratio(system.a[0], system.b[0], x, lapack.type), ratio_limit);
      {
        const reference::scoped_setting scalars("SHOAL_SIMD", "none");
        EXPECT_TRUE(same_bits(x, chooser.solve(system).x[0]));
      }
      // LAPACK's LU need not cancel equal rows exactly.
      for (index_t j = 0; j < n; ++j) system.a[0](n - 1, j) = system.a[0](0, j);
      EXPECT_EQ(chooser.solve(system).statuses[0], status::singular);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, instruction_sets,
                         ::testing::Values("none", "baseline", "avx2", "avx512"),
                         [](const auto& tested) { return tested.param; });

}  // namespace
}  // namespace shoal::testing
