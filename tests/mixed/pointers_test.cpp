// Arrays of pointers, on either back end.
#include <cmath>
#include <cstring>

#include "mixed/scattered.hpp"
#include "reference/lapack.hpp"
#include "reference/scoped_setting.hpp"
#include "support/errors.hpp"

namespace shoal::testing {
namespace {

using enum scalar_type;

template <class T>
pointer_view<T> typed(scattered& matrices) {
  const detail::pointer_argument erased = matrices.pointed();
  const detail::any_batch& v = erased.view;
  const auto* const data = static_cast<T* const*>(v.data);
  return erased.by_rows ? pointers(data, v.count, v.rows, v.cols, v.row_stride, row_major)
                        : pointers(data, v.count, v.rows, v.cols, v.col_stride);
}

class pointer_arrays : public on_executor {
 protected:
  static constexpr index_t count = 5;

  template <class Make>
  static std::vector<matrix> several(Make make) {
    std::vector<matrix> all(count);
    for (matrix& one : all) one = make();
    return all;
  }
  void expect_ok() const { EXPECT_EQ(statuses.fetch(), std::vector(count, status::ok)); }

  template <class T>
  void check_solves(index_t n, index_t k, layout order, std::initializer_list<routine> solvers) {
    const scalar_type type = detail::type_of<T>();
    reference::generator random(type, 1);
    for (const routine what : solvers) {
      request asked = random_systems(what, std::vector(count, n), 1, random);
      asked.b = several([&] { return random.normal(n, k); });
      scattered matrices(where, type, order, asked.a), sides(where, type, order, asked.b);
      const auto a = typed<const T>(matrices);
      const auto b = typed<T>(sides);
      if (what == routine::solve) solve(where, a, b, b, statuses.span());
      if (what == routine::solve_spd) solve_spd(where, a, b, b, statuses.span());
      if (what == routine::solve_symmetric) solve_symmetric(where, a, b, b, statuses.span());
      if (what == routine::solve_hermitian) solve_hermitian(where, a, b, b, statuses.span());
      if (what == routine::solve_lower) solve_triangular(where, lower, a, b, b, statuses.span());
      if (what == routine::solve_upper) solve_triangular(where, upper, a, b, b, statuses.span());
      expect_solved(asked, {sides.fetch(), {}, {}, statuses.fetch()}, type);
    }
  }

  placed<status> statuses{cpu{}, 0};
  void SetUp() override {
    on_executor::SetUp();
    if (!IsSkipped()) statuses = {where, count};
  }
};

TEST_P(pointer_arrays, solve_in_place) {
  using enum routine;
  check_solves<double>(6, 1, layout::col_major, {solve, solve_spd, solve_lower, solve_upper});
  check_solves<complex<float>>(9, 3, layout::padded_cols,
                               {solve, solve_symmetric, solve_hermitian});
  check_solves<float>(12, 2, layout::padded_rows, {solve_spd});
  check_solves<double>(32, 1, layout::row_major, {solve_spd});
}

TEST_P(pointer_arrays, solve_with_many_sides_or_none_and_past_the_direct_route) {
  check_solves<complex<double>>(3, 11, layout::padded_cols, {routine::solve});
  check_solves<double>(3, 0, layout::col_major, {routine::solve});
  check_solves<double>(210, 1, layout::padded_rows, {routine::solve});
}

TEST_P(pointer_arrays, factor_in_place_and_solve_as_cublas_does) {
  constexpr index_t n = 7;
  reference::generator random(f64, 2);
  const auto general = several([&] { return random.normal(n, n); });
  const auto definite = several([&] { return random.spd(n); });
  const auto sides = several([&] { return random.normal(n, 2); });
  scattered lu(where, f64, layout::padded_cols, general),
      l(where, f64, layout::col_major, definite);
  scattered x(where, f64, layout::padded_cols, sides), y(where, f64, layout::row_major, sides);
  placed<int> pivots(where, count * n);
  const auto swaps = batch(pivots.span(), count, n);
  lu_factor(where, typed<double>(lu), typed<double>(lu), swaps, statuses.span());
  lu_solve(where, typed<double>(lu), swaps, typed<double>(x), typed<double>(x), statuses.span());
  expect_ok();
  cholesky(where, typed<double>(l), typed<double>(l), statuses.span());
  cholesky_solve(where, typed<double>(l), typed<double>(y), typed<double>(y), statuses.span());
  expect_ok();
  const std::vector<int> found = pivots.fetch();
  for (index_t p = 0; p < count; ++p) {
    EXPECT_EQ(std::vector(found.begin() + p * n, found.begin() + (p + 1) * n),
              reference::lapack_lu(general[p]).pivots);
    EXPECT_LT(reference::solve_ratio(general[p], sides[p], x.fetch()[p], f64), ratio_limit);
    const matrix root = l.fetch()[p];
    EXPECT_LT(reference::factor_ratio(definite[p], root, root.adjoint(), f64), ratio_limit);
    EXPECT_LT(reference::solve_ratio(definite[p], sides[p], y.fetch()[p], f64), ratio_limit);
  }
}

TEST_P(pointer_arrays, factor_by_qr) {
  using T = complex<float>;
  reference::generator random(c64, 3);
  const auto a = several([&] { return random.normal(11, 4); });
  scattered q(where, c64, layout::padded_cols, a);
  scattered r(where, c64, layout::padded_cols, std::vector(count, matrix(4, 4, unwritten)));
  qr(where, typed<const T>(q), typed<T>(q), typed<T>(r), statuses.span());
  expect_ok();
  for (index_t p = 0; p < count; ++p) {
    EXPECT_LT(reference::factor_ratio(a[p], q.fetch()[p], r.fetch()[p], c64), ratio_limit);
    EXPECT_LT(reference::orthogonality_ratio(q.fetch()[p], c64), ratio_limit);
  }
}

TEST_P(pointer_arrays, solve_least_squares_over_their_right_hand_sides) {
  constexpr index_t k = 2;
  for (const auto& [m, n] : {std::pair<index_t, index_t>(20, 4), {3, 5}}) {
    reference::generator random(f64, 4);
    request asked{routine::lstsq, {}};
    for (index_t p = 0; p < count; ++p) asked.a.push_back(random.normal(m, n));
    asked.a[1] = matrix(m, n, 2);
    std::vector<matrix> room;
    for (index_t p = 0; p < count; ++p) {
      asked.b.push_back(room.emplace_back(random.normal(std::max(m, n), k)).block(0, 0, m, k));
    }
    scattered a(where, f64, layout::col_major, asked.a), both(where, f64, layout::col_major, room);
    placed<double> rss(where, count * k);
    placed<int> ranks(where, count);
    const auto c = typed<double>(both);
    lstsq(where, typed<double>(a), pointers(c.data, count, m, k, c.leading),
          pointers(c.data, count, n, k, c.leading), batch(rss.span(), count, k), ranks.span(),
          statuses.span());
    answer got{both.fetch(), {}, ranks.fetch(), statuses.fetch()};
    for (index_t p = 0; p < count; ++p) {
      got.x[p] = got.x[p].block(0, 0, n, k);
      got.y.push_back({{rss.fetch()[p * k], rss.fetch()[p * k + 1]}});
    }
    expect_solved(asked, got, f64);
  }
}

TEST_P(pointer_arrays, give_a_null_pointer_a_status) {
  for (const index_t k : {1, 11}) {
    reference::generator random(f64, 5);
    request asked{routine::solve, {}};
    for (index_t p = 0; p < count; ++p) {
      asked.a.push_back(p == 4 ? matrix(6, 6) : random.normal(6, 6));
      asked.b.push_back(random.normal(6, k));
    }
    scattered a(where, f64, layout::col_major, asked.a), b(where, f64, layout::col_major, asked.b);
    scattered x(where, f64, layout::col_major, blank_solutions(asked));
    a.addresses[0] = x.addresses[2] = nullptr;
    solve(where, typed<double>(a), typed<double>(b), typed<double>(x), statuses.span());
    using enum status;
    EXPECT_EQ(statuses.fetch(),
              (std::vector{invalid_argument, ok, invalid_argument, ok, singular}));
    const std::vector<matrix> found = x.fetch();
    EXPECT_EQ(found[0], matrix(6, k, unwritten));
    for (const int p : {1, 3}) {
      EXPECT_LT(reference::solve_ratio(asked.a[p], asked.b[p], found[p], f64), ratio_limit);
    }
    EXPECT_TRUE(found[4].all_nan());
  }
}

TEST_P(pointer_arrays, reach_any_call_in_several_waves) {
  // All problems share one matrix, diag(1, ..., n), and problem p has p + 1 in all of b.
  constexpr index_t many = 30011, n = 16;
  std::vector<float> diagonal(n * n), sides(many * n);
  for (index_t i = 0; i < n; ++i) diagonal[i * n + i] = static_cast<float>(i + 1);
  for (index_t p = 0; p < many; ++p) std::fill_n(&sides[p * n], n, static_cast<float>(p + 1));
  placed<float> a(where, diagonal), b(where, sides), x(where, many * n), conditions(where, many);
  std::vector<float*> reversed(many);
  for (index_t p = 0; p < many; ++p) reversed[p] = x.span().data() + (many - 1 - p) * n;
  placed<float*> to_a(where, std::vector(many, a.span().data())), to_x(where, reversed);
  placed<status> codes(where, many);
  int waves = 0;
  const auto call = [&](executor on, auto t, auto right, auto solution, auto estimates, auto list) {
    solve_triangular(on, lower, t, right, solution, list, estimates);
    waves += on.prepares_only() ? 0 : 1;
  };
  with_pointers(where, call, pointers(to_a.span(), many, n, n), batch(b.span(), many, n),
                written(pointers(to_x.span(), many, n)), batch(conditions.span(), many, 1),
                codes.span());

  EXPECT_GT(waves, 1);
  EXPECT_EQ(codes.fetch(), std::vector(many, status::ok));
  for (const float estimate : conditions.fetch()) ASSERT_NEAR(estimate, n, 1e-4);
  const std::vector<float> found = x.fetch();
  for (index_t e = 0; e < many * n; ++e) {
    const index_t side = many - e / n;
    ASSERT_NEAR(found[e] * diagonal[e % n * (n + 1)] / static_cast<float>(side), 1, 1e-6);
  }
}

TEST_P(pointer_arrays, bring_an_updated_operand_to_the_call) {
  placed<float> x(where, std::vector<float>{1, 2, 3, 4}), y(where, std::vector<float>{5, 6, 7, 8});
  placed<float*> to_x(where, std::vector{x.span().data() + 2, x.span().data()});
  placed<float*> to_y(where, std::vector{y.span().data(), y.span().data() + 2});
  const auto call = [](executor on, auto from, auto to) {
    static_assert(std::is_same_v<decltype(from), batch_view<const float>>);
    axpy(on, 10.0F, from, to);
  };
  with_pointers(where, call, pointers(to_x.span(), 2, 2), updated(pointers(to_y.span(), 2, 2)));
  EXPECT_EQ(y.fetch(), (std::vector<float>{35, 46, 17, 28}));
}

SHOAL_RUN_ON_BOTH(pointer_arrays);

TEST(pointer_arguments, are_checked) {
  const std::vector<double*> four(4);
  const std::vector<float*> singles(4);
  std::vector<status> statuses(4);
  const auto a = pointers(four, 4, 3, 3);
  const auto b = pointers(four, 4, 3);
  const auto refuses = [&](const std::string& words, auto matrices, auto sides) {
    expect_error(words, [&] { solve_spd(cpu{}, matrices, sides, sides, statuses); });
  };
  refuses("shoal::solve_spd: b is a batch of 4, each 2 x 1; expected a batch of 4, each 3 x 1", a,
          pointers(four, 4, 2));
  refuses("b is a batch of 3; expected a batch of 4", a, pointers(four, 3, 3));
  refuses("b holds float; expected double", a, pointers(singles, 4, 3));
  refuses("a has a leading dimension of 2; expected at least 3", pointers(four, 4, 3, 3, 2), b);
  refuses("a is -1 x 3; expected no negative size", pointers(four, 4, -1, 3), b);
  refuses("expected offsets that fit", pointers(four, 4, 1LL << 40, 1LL << 40), b);
  refuses("a is a null pointer", pointers(static_cast<double**>(nullptr), 4, 3, 3), b);
  expect_error("shoal::pointers: the array has 4 pointers; expected 5",
               [&] { pointers(four, 5, 3); });
  expect_error("statuses has 2 entries",
               [&] { cholesky(cpu{}, a, a, std::span(statuses).first(2)); });
  EXPECT_EQ(statuses, std::vector(4, status::ok));

  const auto none = pointers(static_cast<double**>(nullptr), 4, 3, 3);
  EXPECT_NO_THROW(cholesky(prepare(cpu{}), none, none, {}));
  EXPECT_NO_THROW(cholesky(cpu{}, pointers(four, 0, 3, 3), pointers(four, 0, 3, 3), {}));
}

}  // namespace
}  // namespace shoal::testing
