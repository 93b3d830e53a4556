// The pipeline as the schedules of one large problem use it: tasks on matrices, which are packed in
// device memory, done by the vendor's routines.
#pragma once

#include <array>
#include <initializer_list>

#include "staged/factorisations.hpp"
#include "streaming/host_matrix.hpp"
#include "streaming/pipeline.hpp"

namespace shoal::detail::streaming {

/// The bytes that a plan counts for a tile.
inline index_t tile_bytes(scalar_type type, index_t rows, index_t cols) {
  return aligned(rows * cols * bytes_of(type));
}

/// Of a factor of order n: a power of two times the unit. Products gain nothing past 1,024 columns,
/// and a few strips must be left to overlap.
constexpr index_t widest_strip(index_t n, index_t unit) {
  index_t width = 4 * unit;
  while (width < 1024 && 16 * width <= n) width *= 2;
  return width;
}

/// How the strips of a finished factor lie on the device. As on the host, except that the BLAS
/// takes the adjoint of a complex one, for Cholesky, only if it lies by columns.
inline bool strips_by_rows(const matrices& factor, scalar_type type, bool is_lu) {
  return factor.by_rows && (is_lu || type == real_type(type));
}

/// Thrown through the pipeline by a task that finds Inf or NaN, or a bad pivot: `singular`.
struct breakdown : std::exception {
  explicit breakdown(status why) : found(why) {}
  status found;
};

class tile_pipeline : public pipeline {
 public:
  tile_pipeline(const request& call, const memory_plan& plan, double total, scalar_type type);

  matrices tile_at(void* data, index_t rows, index_t cols, bool by_rows = false) const;
  any_batch erased(const matrices& m) const { return batch_of(m, type_); }

  void upload(const matrices& host, const matrices& tile);
  void download(const matrices& tile, const matrices& host);
  void compute(const matrices& changed, std::initializer_list<matrices> read, double cost,
               std::function<void(staged::wave&)> steps, touches besides = {});
  /// For a task of `compute`: throws a `breakdown` if its steps have noted one.
  void require_sound(staged::wave& w) const;

 private:
  scalar_type type_;
};

/// Two buffers that take turns, so that one is filled while the other is used.
class tile_ring {
 public:
  tile_ring(tile_pipeline& on, index_t bytes_each);

  /// A copy of `host`, which must not change from now on. It is good until the second fetch after
  /// this, and is not uploaded if it is still here.
  matrices fetch(const matrices& host, bool by_rows);

 private:
  struct slot {
    void* memory;
    matrices source = {};
  };

  tile_pipeline& on_;
  std::array<slot, 2> slots_;  ///< The one used last comes first.
};

/// One step of a forward substitution. `strip` is a lower triangle and the rows below it, and b has
/// the same rows.
void eliminate(staged::wave& w, const matrices& strip, bool unit, const matrices& b);

}  // namespace shoal::detail::streaming
