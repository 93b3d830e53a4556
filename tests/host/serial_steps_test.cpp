// The CPU's forms of the moving steps, against the steps themselves.
#include "cpu/serial_steps.hpp"

#include <random>

#include "shoal/steps/elimination.hpp"
#include "shoal/steps/staging.hpp"
#include "support/fixture.hpp"

namespace shoal::testing {
namespace {

using namespace detail;
using reference::host_batch;

constexpr index_t problems = 3;

matrices matrices_of(host_batch& held) {
  const any_batch b = held.view();
  return {b.data,         bytes_of(b.type),
          b.rows,         b.cols,
          b.batch_stride, b.row_stride,
          b.col_stride,   std::abs(b.col_stride) < std::abs(b.row_stride)};
}

matrices rows_of(std::vector<int>& values) {
  const index_t n = std::ssize(values) / problems;
  return {values.data(), sizeof(int), 1, n, n, n, 1};
}

/// All that a step may write.
struct outputs {
  host_batch entries;
  std::vector<int> integers = {};
  std::array<status, problems> given = {};
  std::array<std::array<int, problems>, 3> flags = {};

  ledger notes() {
    return {given.data(), flags[0].data(), flags[1].data(), flags[2].data(), nullptr, status::ok};
  }
  bool operator==(const outputs&) const = default;
};

class serial_steps : public ::testing::Test {
 protected:
  int below(int limit) { return static_cast<int>(random_() % limit); }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(static_cast<int>(choices.size()))];
  }
  layout any_layout() { return static_cast<layout>(below(6)); }
  scalar_type any_precision(bool is_complex) {
    using enum scalar_type;
    return is_complex ? one_of({c64, c128}) : one_of({f32, f64});
  }

  /// The first problem has ordinary numbers, and the others may have one that is not.
  host_batch any_matrices(scalar_type type, index_t rows, index_t cols) {
    reference::generator draw(type, below(1000));
    std::vector<matrix> all;
    all.reserve(problems);
    for (index_t p = 0; p < problems; ++p) all.push_back(draw.normal(rows, cols));
    for (index_t p = 1; p < problems; ++p) {
      all[p](below(static_cast<int>(rows)), below(static_cast<int>(cols))) =
          one_of<double>({NAN, INFINITY, 1e300, 1e-310, 1e-42, -0.0});
    }
    return {type, any_layout(), all};
  }

  /// `make` gives the step that writes to its argument.
  template <class Make>
  void expect_the_steps_bits(bool is_complex, const outputs& before, Make make) {
    const auto erased = [&](const auto& step) {
      return is_complex ? staged::erase_as<complex<double>>(step, scalar_type::c128)
                        : staged::erase_as<double>(step, scalar_type::f64);
    };
    outputs expected = before;
    const auto step = make(expected);
    erased(step).run_here(&step, 0, problems * step.parts(), {});
    outputs actual = before;
    const bool taken = host::run_serially(erased(make(actual)), problems);
    ASSERT_TRUE(actual == (taken ? expected : before));
    taken_ += taken ? 1 : 0;
  }

  std::mt19937 random_{5};  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  int taken_ = 0;
};

TEST_F(serial_steps, copy_any_part_at_any_scale) {
  for (int trial = 0; trial < 1500 && !HasFailure(); ++trial) {
    SCOPED_TRACE(trial);
    const bool is_complex = below(2) == 0;
    const index_t rows = 6 + below(36), cols = 6 + below(36);
    host_batch source =
        any_matrices(any_precision(is_complex), rows + one_of({0, 0, 0, 2, -1}), cols);
    std::vector<int> up(problems * cols), down(problems * cols);
    const int reach = one_of({0, 5, 140, 700});
    for (std::vector<int>* list : {&up, &down}) {
      for (int& e : *list) e = exponents::bias - reach + below(2 * reach + 1);
    }
    copy_entries step{.from = matrices_of(source),
                      .why = static_cast<copy_entries::purpose>(below(5)),
                      .kept = one_of({part::all, part::lower, part::upper}),
                      .middle = static_cast<copy_entries::diagonal>(below(3)),
                      .up_power = one_of({1, 2})};
    if (below(2) == 0) step.up = {rows_of(up)};
    if (below(2) == 0) step.down = {rows_of(down)};
    if (below(4) == 0) step.up.biased.col_stride = 0;
    outputs before{{any_precision(is_complex), any_layout(), problems, rows, cols}};
    before.given[2] = one_of({status::ok, status::singular});
    expect_the_steps_bits(is_complex, before, [&](outputs& out) {
      step.to = matrices_of(out.entries);
      step.notes = out.notes();
      return step;
    });
  }
  EXPECT_GT(taken_, 900);
}

TEST_F(serial_steps, copy_in_place_and_with_each_rarer_option) {
  using enum copy_entries::purpose;
  enum option { scaled_in_place, screened, conjugated, unfolded, permuted, flagged, padded, count };
  const std::array flags{1, 0, 1};
  for (int trial = 0; trial < 20 * count && !HasFailure(); ++trial) {
    SCOPED_TRACE(trial);
    const int chosen = trial % count;
    const index_t n = 9 + below(30);
    host_batch source = any_matrices(any_precision(true), n, n);
    std::vector<int> doubling(problems * n, exponents::bias + 1), rows(problems * n);
    for (int& row : rows) row = below(static_cast<int>(n));
    expect_the_steps_bits(true, {source}, [&](outputs& out) {
      copy_entries step{.from = matrices_of(source),
                        .to = matrices_of(out.entries),
                        .why = chosen == screened ? screen : take_in,
                        .up = {rows_of(doubling)},
                        .notes = out.notes()};
      if (chosen == scaled_in_place || chosen == screened) step.from = step.to;
      if (chosen == conjugated) step.from.conjugated = true;
      if (chosen == unfolded) step.unfold = symmetry::hermitian;
      if (chosen == permuted) step.source_rows = rows_of(rows).transposed();
      if (chosen == flagged) step.only_if = flags.data();
      if (chosen == padded) step.from = step.from.col_range(0, n - 1);
      return step;
    });
  }
  EXPECT_GE(taken_, 20);
}

TEST_F(serial_steps, measure_columns_and_whole_matrices) {
  for (int trial = 0; trial < 200 && !HasFailure(); ++trial) {
    SCOPED_TRACE(trial);
    const bool is_complex = below(2) == 0, whole = below(2) == 0;
    const index_t rows = 6 + below(36), cols = 6 + below(36);
    host_batch source = any_matrices(any_precision(is_complex), rows, cols);
    if (below(4) == 0) source.set(0, matrix(rows, cols));
    expect_the_steps_bits(is_complex, {source, std::vector<int>(problems * cols)},
                          [&](outputs& out) {
                            measure_range step{matrices_of(source), {rows_of(out.integers)}};
                            if (whole) step.found.biased.col_stride = 0;
                            return step;
                          });
  }
  EXPECT_GT(taken_, 150);
}

TEST_F(serial_steps, trace_interchanges_and_refuse_those_out_of_range) {
  for (int n = 1; n <= 70 && !HasFailure(); ++n) {
    SCOPED_TRACE(n);
    std::vector<int> pivots(problems * n);
    for (int& pivot : pivots) pivot = below(n);
    pivots[n + below(n)] = one_of({-1, n});
    const outputs before{{scalar_type::f64, layout::row_major, 1, 1, 1}, pivots};
    expect_the_steps_bits(false, before, [&](outputs& out) {
      return trace_rows{rows_of(pivots).transposed(), rows_of(out.integers).transposed(),
                        out.notes()};
    });
  }
  EXPECT_EQ(taken_, 70);
}

}  // namespace
}  // namespace shoal::testing
