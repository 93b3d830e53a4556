// Seeded random matrices whose entries are exact in a given scalar type.
#pragma once

#include <random>

#include "reference/matrix.hpp"

namespace shoal::reference {

class generator {
 public:
  generator(scalar_type type, unsigned seed) : type_(type), bits_(seed) {}

  index_t between(index_t low, index_t high);
  matrix normal(index_t rows, index_t cols);
  /// `rank` singular values from 1 down to 1 / condition, evenly spaced in the logarithm.
  matrix conditioned(index_t rows, index_t cols, index_t rank, double condition);
  matrix spd(index_t n, double condition = 100);

 private:
  matrix scaled_basis(index_t rows, index_t rank, double condition);

  scalar_type type_;
  std::mt19937_64 bits_;
};

}  // namespace shoal::reference
