// A program that knows nothing of Shoal: it times the system's dgemm_ on ordinary memory. Run it
// as it is, and with libshoal_blas preloaded.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <span>
#include <vector>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" void dgemm_(const char*, const char*, const int*, const int*, const int*, const double*,
                       const double*, const int*, const double*, const int*, const double*, double*,
                       const int*);

namespace {

using numbers = std::vector<double>;

numbers random_numbers(std::size_t count, unsigned seed) {
  std::minstd_rand source(seed);
  numbers values(count);
  for (double& v : values) v = static_cast<double>(source()) / std::minstd_rand::max() - 0.5;
  return values;
}

numbers times(const numbers& m, const numbers& x) {
  numbers y(x.size());
  for (std::size_t j = 0; j < x.size(); ++j) {
    for (std::size_t i = 0; i < x.size(); ++i) y[i] += m[i + j * x.size()] * x[j];
  }
  return y;
}

/// Prints a row, and returns whether c x is a (b x) for a random x.
bool measure(int n) {
  const std::size_t entries = static_cast<std::size_t>(n) * n;
  const numbers a = random_numbers(entries, 1);
  const numbers b = random_numbers(entries, 2);
  numbers c(entries, NAN);
  constexpr double one = 1;
  constexpr double zero = 0;
  numbers ms(4);
  for (double& time : ms) {
    const auto began = std::chrono::steady_clock::now();
    dgemm_("N", "N", &n, &n, &n, &one, a.data(), &n, b.data(), &n, &zero, c.data(), &n);
    time =
        (std::chrono::steady_clock::now() - began) / std::chrono::duration<double, std::milli>(1);
  }
  const numbers x = random_numbers(n, 3);
  const bool right = std::ranges::equal(times(c, x), times(a, times(b, x)), [n](auto u, auto v) {
    return std::abs(u - v) <= 0x1p-53 * n * n;
  });
  std::printf("%8d %12.2f %12.2f%s\n", n, ms.front(), *std::min_element(ms.begin() + 1, ms.end()),
              right ? "" : "  WRONG");
  return right;
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<int> sizes;
  for (const char* text : std::span(argv, argc).subspan(1)) {
    char* end = nullptr;
    const long n = std::strtol(text, &end, 10);
    sizes.push_back(*end == '\0' && n > 0 && n <= 32768 ? static_cast<int>(n) : 0);
  }
  if (sizes.empty() || std::ranges::count(sizes, 0) > 0) {
    std::fputs("Usage: shoal-plain-gemm N...   with each N from 1 to 32768\n", stderr);
    return 2;
  }
  std::printf("%8s %12s %12s\n", "n", "first_ms", "best_ms");
  return std::ranges::all_of(sizes, measure) ? 0 : 1;
}
