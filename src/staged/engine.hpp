// What a back end supplies to the staged routes: memory, steps, and the vendor's routines. On the
// GPU every call only queues work. Vendor routines take column-major matrices, and loop over the
// `count` problems of a wave unless they have a batched form.
#pragma once

#include <array>
#include <cstring>

#include "staged/runner.hpp"

namespace shoal::detail::staged {

/// A number as a scalar of any type. A real type takes its real part.
class any_scalar {
 public:
  any_scalar(scalar_type type, complex<double> value) {
    with_scalar(type, [&]<class T>(T /*type*/) {
      const complex<real_t<T>> typed(value);
      std::memcpy(bytes_.data(), &typed, sizeof(T));
    });
  }
  void* data() { return bytes_.data(); }

 private:
  alignas(16) std::array<unsigned char, 16> bytes_{};
};

/// A matrix as the BLAS takes it.
struct blas_matrix {
  void* data;
  char operation;  ///< 'N', 'T' or 'C'.
  int leading;
  index_t batch_stride;

  void* of(scalar_type type, index_t problem) const {
    return static_cast<unsigned char*>(data) + problem * batch_stride * bytes_of(type);
  }
};

/// c := alpha a b + beta c
struct product {
  int m, n, k;
  complex<double> alpha, beta;
  blas_matrix a, b, c;
};

/// One triangle of c := alpha a a^H + beta c. A complex a has the operation 'N' or 'C'.
struct hermitian_product {
  int n, k;
  bool lower;
  double alpha, beta;
  blas_matrix a, c;
};

/// b := t^-1 b, or b t^-1, for an n x k b. `lower` describes t as stored, before its operation.
struct triangular_system {
  int n, k;
  bool lower, unit;
  blas_matrix t, b;
  bool from_right = false;
};

/// a = u diag(values) vh. The values are a row of reals.
struct singular_factors {
  matrices u, values, vh;
};

struct batch_of {
  scalar_type type;
  index_t count;
};

/// The blocks that one cooperative launch can have, and the shared memory of each.
struct team_limits {
  index_t blocks = 0, bytes = 0;
};

class engine : public runner {
 public:
  virtual void run_directly(const job& work) = 0;

  /// Whether the BLAS can be loaded, without which the next three must not be called.
  virtual bool has_blas() const = 0;
  virtual void multiply(batch_of each, const product& p) = 0;
  virtual void multiply_hermitian(batch_of each, const hermitian_product& p) = 0;
  virtual void solve(batch_of each, const triangular_system& s) = 0;
  /// These two set a problem's entry of `failed` to something other than 0 when it breaks down.
  virtual void factor_cholesky(batch_of each, const matrices& a, int* failed) = 0;
  /// Its pivots count from 1, and are `pivot_bytes` wide.
  virtual void factor_lu(batch_of each, const matrices& a, const matrices& pivots, int* failed) = 0;
  virtual index_t pivot_bytes() const = 0;
  virtual void factor_qr(batch_of each, const matrices& a, const matrices& tau) = 0;
  /// No blocks, unless `qr_in_teams` would be quicker than that.
  virtual team_limits teams_for_qr(scalar_type /*type*/, const matrices& /*a*/) const { return {}; }
  /// Reads the lower triangle, leaves the eigenvectors in a, and sets `failed` when it does not
  /// converge. On the GPU it waits for the stream.
  virtual void decompose_hermitian(batch_of each, const matrices& a, const matrices& values,
                                   int* failed) = 0;
  /// Whether any of a wave's flags is set, or might be if nothing runs. It waits too.
  virtual bool finds_any(batch_of each, const int* flags) = 0;
};

/// What only LAPACK has in a form that the contracts allow. The GPU uses steps instead.
class rank_revealing_engine : public engine {
 public:
  /// OpenBLAS 0.3.21's complex gemv reads one stride past the end of its vector, and the SVD gives
  /// it rows of matrices. So every matrix that the SVD sees is followed by this many unused lines.
  static constexpr index_t spare_lines = 1;

  /// Overwrites a, and sets `failed` when it does not converge.
  virtual void decompose_square(batch_of each, const matrices& a, const singular_factors& f,
                                int* failed) = 0;
  /// The permutation counts from 1.
  virtual void factor_pivoted_qr(batch_of each, const matrices& a, const matrices& tau,
                                 const matrices& permutation) = 0;
  /// As `rotate_rows`, for the problems whose entry of `sweeps_wanted` is not 0. m is square, and
  /// has spare rows.
  virtual void orthogonalise_rows(batch_of each, const matrices& m, const matrices& c,
                                  int* sweeps_wanted) = 0;
};

}  // namespace shoal::detail::staged
