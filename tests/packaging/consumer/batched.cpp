// Exits with 0 if the library solves a batch and reports its singular member.
#include <array>
#include <cmath>
#include <shoal/host.hpp>

int main() {
  const std::array<double, 8> a{2, 1, 0, 4, 1, 2, 2, 4};
  const std::array<double, 4> b{4, 8, 1, 1};
  std::array<double, 4> x{};
  std::array<shoal::status, 2> statuses{};
  shoal::solve(shoal::cpu{}, shoal::batch(a, 2, 2, 2), shoal::batch(b, 2, 2), shoal::batch(x, 2, 2),
               statuses);
  const bool solved = statuses[0] == shoal::status::ok && std::hypot(x[0] - 1, x[1] - 2) < 1e-14;
  return solved && statuses[1] == shoal::status::singular ? 0 : 1;
}
