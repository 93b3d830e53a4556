// Real inputs, through the batched API. export_data.py writes them to SHOAL_TEST_DATA.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "reference/lapack.hpp"
#include "support/fixture.hpp"
#include "support/least_squares.hpp"

namespace shoal::testing {
namespace {

matrix side_by_side(const std::vector<matrix>& columns) {
  matrix all(columns.at(0).rows(), std::ssize(columns));
  for (index_t j = 0; j < all.cols(); ++j) {
    for (index_t i = 0; i < all.rows(); ++i) all(i, j) = columns[j](i);
  }
  return all;
}

class real_data : public on_backend {
 protected:
  void SetUp() override {
    on_backend::SetUp();
    if (const char* folder = std::getenv("SHOAL_TEST_DATA")) folder_ = folder;
    if (!std::filesystem::is_directory(folder_)) GTEST_SKIP() << "the real data sets are absent";
  }

  matrix read(const std::string& name) const {
    std::ifstream file(folder_ / (name + ".f64"), std::ios::binary);
    file.exceptions(std::ios::failbit);
    const auto next = [&] {
      double value = 0;
      file.read(reinterpret_cast<char*>(&value), sizeof(value));
      return value;
    };
    const auto rows = static_cast<index_t>(next());
    matrix a(rows, static_cast<index_t>(next()));
    for (auto& entry : a.entries()) entry = next();
    return a;
  }

  void expect_solved(const std::string& label, routine what, const matrix& exact) const {
    const matrix a = exact.rounded_to(type);
    const matrix b = (a * matrix(a.rows(), 1, 1)).rounded_to(type);
    for (const layout order : packed) {
      const answer got = on.solve({what, {a}, {b}, order});
      const double ratio = reference::solve_ratio(a, b, got.x[0], type);
      EXPECT_EQ(got.statuses[0], status::ok);
      EXPECT_LT(ratio, ratio_limit);
      std::cout << label << " " << on << " " << name(order) << ": ratio " << ratio << "\n";
    }
  }

  static constexpr std::array packed{layout::row_major, layout::col_major};

 private:
  std::filesystem::path folder_;
};

class real_data_in_double : public real_data {};
class complex_data : public real_data {};

TEST_P(real_data, bcsstk01_solves_to_lapacks_residual_ratio) {
  expect_solved("bcsstk01", routine::solve_spd, read("bcsstk01"));
}

TEST_P(real_data, west0067_solves_to_lapacks_residual_ratio) {
  expect_solved("west0067", routine::solve, read("west0067"));
}

TEST_P(complex_data, young1c_solves_to_lapacks_residual_ratio) {
  matrix a = read("young1c_real");
  const matrix imaginary = read("young1c_imaginary");
  for (std::size_t i = 0; i < a.entries().size(); ++i)
    a.entries()[i].imag(imaginary.entries()[i].real());
  expect_solved("young1c", routine::solve, a);
}

TEST_P(real_data, well1850_is_fitted_as_lapack_fits_it) {
  const request asked{routine::lstsq,
                      {read("well1850").rounded_to(type)},
                      {read("well1850_rhs1").rounded_to(type)}};
  const answer got = on.solve(asked);
  expect_lapack_least_squares(asked, got, type);
  std::cout << "well1850 " << on << ": ratio "
            << reference::least_squares_ratio(asked.a[0], asked.b[0], got.x[0], type) << "\n";
}

TEST_P(real_data_in_double, longley_has_ten_digits_of_the_certified_values) {
  matrix a = read("longley");
  const matrix y = a.block(0, 0, a.rows(), 1);
  for (index_t i = 0; i < a.rows(); ++i) a(i, 0) = 1;
  const matrix certified = read("longley_certified");
  for (const layout order : packed) {
    const answer got = on.solve({routine::lstsq, {a}, {y}, order});
    double worst = std::abs(got.y[0](0) / read("longley_rss")(0) - 1.0);
    for (index_t j = 0; j < a.cols(); ++j) {
      worst = std::max(worst, std::abs(got.x[0](j) / certified(j) - 1.0));
    }
    EXPECT_EQ(got.statuses[0], status::ok);
    EXPECT_EQ(got.ranks[0], 7);
    EXPECT_LT(worst, 1e-10);
    std::cout << "Longley " << on << " " << name(order) << ": " << -std::log10(worst)
              << " digits\n";
  }
}

TEST_P(real_data, a_cubic_surface_on_every_patch_of_a_photograph_agrees_with_lapack) {
  constexpr index_t side = 8;
  const matrix image = read("camera");
  matrix design(side * side, 10);
  for (index_t pixel = 0; pixel < side * side; ++pixel) {
    const auto [row, col] = std::div(pixel, side);
    index_t term = 0;
    for (int u = 0; u <= 3; ++u) {
      for (int v = 0; u + v <= 3; ++v) design(pixel, term++) = std::pow(row, u) * std::pow(col, v);
    }
  }

  // One call for each row of overlapping patches. Their design is shared, so LAPACK can take them
  // as the right-hand sides of one problem.
  const index_t across = image.cols() - side + 1;
  for (index_t top = 0; top + side <= image.rows() && !HasFailure(); ++top) {
    request patches{routine::lstsq, std::vector(across, design), {}, packed.at(top % 2)};
    for (index_t left = 0; left < across; ++left) {
      patches.b.push_back(matrix::column(image.block(top, left, side, side).entries()));
    }
    const answer got = on.solve(patches);
    EXPECT_EQ(got.statuses, std::vector(across, status::ok));
    EXPECT_EQ(got.ranks, std::vector<int>(across, 10));
    expect_lapack_least_squares({routine::lstsq, {design}, {side_by_side(patches.b)}},
                                {{side_by_side(got.x)}, {side_by_side(got.y)}, {10}, {status::ok}},
                                type);
  }
}

std::vector<backend> backends_in(std::initializer_list<scalar_type> types) {
  auto all = batched_backends();
  std::erase_if(all, [&](const backend& b) { return std::ranges::count(types, b.type) == 0; });
  for (backend& b : all) b.runs = 1;
  return all;
}

SHOAL_RUN_ON(real_data, backends_in({scalar_type::f32, scalar_type::f64}));
SHOAL_RUN_ON(real_data_in_double, backends_in({scalar_type::f64}));
SHOAL_RUN_ON(complex_data, backends_in({scalar_type::c64, scalar_type::c128}));

}  // namespace
}  // namespace shoal::testing
