// Exits with 0 if an in-kernel routine, run on the host, solves a system with no library linked.
#include <array>
#include <cmath>
#include <shoal/shoal.hpp>

int main() {
  const std::array<double, 4> a{4, 1, 1, 3};
  const std::array<double, 2> b{9, 5};
  std::array<double, 2> x{};
  const auto status = shoal::solve_spd(shoal::thread{}, shoal::view<2, 2>(a.data()),
                                       shoal::view<2>(b.data()), shoal::view<2>(x.data()));
  return status == shoal::status::ok && std::hypot(x[0] - 2, x[1] - 1) < 1e-14 ? 0 : 1;
}
