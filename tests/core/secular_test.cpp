// The secular equation, on poles and weights that LAPACK would deflate.
#include "shoal/ops/secular_equation.hpp"

#include <algorithm>

#include "support/fixture.hpp"

namespace shoal::testing {
namespace {

using namespace detail;

/// Poles that are spread, graded or equal, and weights that are even, graded or zero.
std::vector<secular_term> hard_terms(reference::generator& random, int count, bool squared) {
  const auto draw = [&](index_t kind) {
    const double normal = random.normal(1, 1)(0).real() / 4;
    const int decay = static_cast<int>(random.between(0, kind % 2 == 0 ? 60 : 200));
    if (kind == 0) return normal;
    if (kind < 3) return std::ldexp(normal, -decay);
    return kind == 3 ? static_cast<double>(random.between(0, 1)) : 1 + std::ldexp(normal, -decay);
  };
  const index_t poles = random.between(0, 4);
  const index_t weights = random.between(0, 3);
  std::vector<secular_term> terms(count);
  for (secular_term& term : terms) {
    term.pole.stored = squared ? std::abs(draw(poles)) : draw(poles);
    term.z = draw(weights) / std::sqrt(count);
    if (std::abs(term.z) < secular_equation::least_z) term.z = secular_equation::least_z;
  }
  std::ranges::sort(terms, {}, [](const secular_term& term) { return term.pole.stored; });
  for (int i = 0; i < count; ++i) terms[i].pole.shift = i * secular_equation::spacing;
  if (squared) terms[0].pole.stored = 0;
  return terms;
}

TEST(secular_equations, have_ordered_roots_that_are_exact_for_nearby_weights) {
  reference::generator random(scalar_type::f64, 7);
  index_t roots = 0;
  index_t evaluations = 0;
  for (int trial = 0; trial < 600; ++trial) {
    SCOPED_TRACE(trial);
    const int count = 1 + trial % 75;
    const bool squared = trial % 2 == 0;
    std::vector<secular_term> terms = hard_terms(random, count, squared);
    const secular_equation equation(terms.data(), count, squared);
    for (int j = 0; j < count; ++j) evaluations += equation.solve(j);
    roots += count;
    for (int j = 0; j < count; ++j) {
      ASSERT_NEAR(equation.fitted_z(j), terms[j].z, 30 * limits<double>::epsilon) << j;
      if (j > 0) {
        ASSERT_LE(equation.root(j - 1), equation.root(j));
      }
    }
  }
  EXPECT_LT(evaluations, 6 * roots);
}

}  // namespace
}  // namespace shoal::testing
