// Views, their adapters, and the argument checks of the in-kernel routines, on one host thread.
#include <Eigen/Core>
#include <array>
#include <cmath>
#include <complex>

#include "shoal/adapters.hpp"
#include "shoal/shoal.hpp"
#include "support/fixture.hpp"

namespace shoal::testing {
namespace {

TEST(views, address_each_layout) {
  const std::array<float, 12> data{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
  const float* p = data.data();
  EXPECT_EQ((view<2, 3>(p)(1, 0)), 3);
  EXPECT_EQ((view<2, 3>(p, col_major)(1, 2)), 5);
  EXPECT_EQ((view<2, 3>(p + 11, strides(-6, -2))(1, 1)), 3);
  EXPECT_EQ(view(p, 3, 4)(2, 1), 9);
  EXPECT_EQ(view(p, at_most<8>{3}, fixed<4>{}, col_major)(2, 1), 5);
  EXPECT_EQ(transposed(view(p, 3, 4))(1, 2), 9);
  EXPECT_EQ(view<5>(p)(4), 4);
  EXPECT_EQ(view(p, std::size_t{5}).rows(), 5);
}

TEST(views, take_standard_complex_numbers) {
  using z = std::complex<double>;
  const std::array<z, 4> a{2, 0, z(0, 1), 2};
  const std::array<z, 2> b{z(2, -1), z(2, 1)};
  std::array<z, 2> x{};
  EXPECT_EQ(solve_spd(thread{}, view<2, 2>(a.data()), view<2>(b.data()), view<2>(x.data())),
            status::ok);
  EXPECT_LT(std::abs(x[0] - 1.0) + std::abs(x[1] - 1.0), 1e-15);
}

TEST(views, adapt_eigen_matrices_with_their_sizes_and_order) {
  Eigen::Matrix<double, 3, 2> a;
  a << 1, 0, 1, 1, 1, 2;
  const Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> wide = a.transpose();
  static_assert(std::is_same_v<decltype(view_of(a).rows()), fixed<3>>);
  EXPECT_EQ(view_of(wide)(1, 2), 2);
  EXPECT_EQ(view_of(wide.block(0, 1, 2, 2))(1, 0), 1);

  const Eigen::Vector3d b(1, 3, 5);
  Eigen::Vector2d x;
  EXPECT_EQ(lstsq(thread{}, view_of(a), view_of(b), view_of(x)).rank, 2);
  EXPECT_LT((x - Eigen::Vector2d(1, 2)).norm(), 1e-14);
}

TEST(in_kernel_arguments, that_disagree_are_refused_and_nothing_is_written) {
  const std::array<double, 9> a{4, 1, 0, 1, 3, 0, 0, 0, 1};
  std::array<double, 9> x{};
  alignas(16) std::array<char, 4096> memory{};
  const workspace plenty{memory.data(), memory.size()};
  const workspace too_small{memory.data(), solve_spd_workspace<double, thread>(3) - 1};
  const workspace misaligned{memory.data() + 8, 2048};
  const auto square = view(a.data(), 3, 3);
  const auto three = view(a.data(), 3);
  const auto out = view(x.data(), 3);
  const thread g;
  constexpr status refused = status::invalid_argument;

  EXPECT_EQ(solve_spd(g, square, view(a.data(), 2), out, plenty), refused);
  EXPECT_EQ(solve_spd(g, view(a.data(), 3, 2), three, out, plenty), refused);
  EXPECT_EQ(solve_spd(g, square, three, out, too_small), refused);
  EXPECT_EQ(solve_spd(g, square, three, out, misaligned), refused);
  EXPECT_EQ(cholesky(g, view(a.data(), -1, -1), view(x.data(), -1, -1), plenty), refused);
  const at_most<2> too_many{3};
  EXPECT_EQ(cholesky(g, view(a.data(), too_many, too_many), view(x.data(), 3, 3)), refused);
  EXPECT_EQ(qr(g, square, view(x.data(), 3, 2), view(x.data(), 3, 3), plenty), refused);
  EXPECT_EQ(lstsq(g, square, three, out, view(x.data(), 2), default_rcond, plenty).status, refused);
  EXPECT_EQ(lstsq(g, square, three, out, discard{}, NAN, plenty).status, refused);
  EXPECT_EQ(x, decltype(x){});
}

TEST(in_kernel_arguments, survive_a_failure_so_the_caller_can_damp_and_retry) {
  std::array<double, 4> h{1, 0, 2, 1};
  const std::array<double, 2> g{5, 5};
  std::array<double, 2> dx{};
  const auto solve = [&] {
    return solve_spd(thread{}, view<2, 2>(h.data()), view<2>(g.data()), view<2>(dx.data()));
  };
  EXPECT_EQ(solve(), status::not_positive_definite);
  h[0] += 2;
  h[3] += 2;
  EXPECT_EQ(solve(), status::ok);
  EXPECT_NEAR(dx[0], 1, 1e-15);
}

}  // namespace
}  // namespace shoal::testing
