// A block of c stays on the device while slices of a and b pass it. The larger the block, the fewer
// times a and b cross the bus.
#include <algorithm>

#include "streaming/schedules.hpp"
#include "streaming/tiles.hpp"

namespace shoal::detail::streaming {
namespace {

struct blocking {
  index_t rows, cols, depth;
};

/// The BLAS conjugates only what it transposes.
bool tile_by_rows(const matrices& m) { return m.by_rows || m.conjugated; }

class product_plan {
 public:
  product_plan(const request& call, const tiled_product& work)
      : on_(call.on), work_(work), unit_(call.on.tile_unit()), blas_bytes_(call.on.blas_bytes()) {}

  memory_plan memory(const blocking& s) const {
    const index_t a = tile_bytes(work_.type, s.rows, s.depth);
    const index_t b = tile_bytes(work_.type, s.depth, s.cols);
    const auto turning = [&](const matrices& m, index_t bytes) {
      return tile_by_rows(m) == m.by_rows ? 0 : on_.turning_bytes(bytes);
    };
    return {tile_bytes(work_.type, s.rows, s.cols) + 2 * (a + b), blas_bytes_,
            std::max(turning(work_.a, a), turning(work_.b, b))};
  }

  blocking fit(const budget& limit) const {
    const blocking whole{work_.c.rows, work_.c.cols, work_.a.cols};
    // Slices a sixth as deep as the block is wide take two fifths of the memory. With four or
    // more of them, only the first upload has no arithmetic to hide behind.
    const index_t deepest = std::max(2 * unit_, round_up(ceil_div(whole.depth, 4), unit_));
    const auto square = [&](index_t side) {
      const index_t depth = std::clamp(side / 6 / unit_ * unit_, unit_, deepest);
      return blocking{std::min(whole.rows, side), std::min(whole.cols, side),
                      std::min(whole.depth, depth)};
    };
    limit.require(memory(square(unit_)));
    blocking s = square(longest(longest_side, unit_,
                                [&](index_t side) { return limit.holds(memory(square(side))); }));

    // Thin tiles grow along their long side, so that a task's fixed cost does not show.
    const auto settle = [&](index_t blocking::*side, index_t across) {
      const index_t wanted = std::max(s.*side, thin_tile_entries / across / unit_ * unit_);
      const index_t most = longest(std::min(wanted, whole.*side), unit_, [&](index_t length) {
        blocking grown = s;
        grown.*side = length;
        return limit.holds(memory(grown));
      });
      s.*side = balanced(whole.*side, most, unit_);
    };
    settle(&blocking::rows, std::max(s.cols, s.depth));
    settle(&blocking::cols, std::max(s.rows, s.depth));
    settle(&blocking::depth, std::max(s.rows, s.cols));
    return s;
  }

 private:
  /// A block this wide already does 2,048 operations in double for each byte uploaded.
  static constexpr index_t longest_side = 16384;
  static constexpr index_t thin_tile_entries = index_t{1} << 22;

  const device& on_;
  const tiled_product& work_;
  index_t unit_, blas_bytes_;
};

void multiply(tile_pipeline& pipe, const matrices& c, complex<double> alpha, const matrices& a,
              const matrices& b, complex<double> beta) {
  const double cost = static_cast<double>(c.rows) * c.cols * a.cols;
  pipe.compute(c, {a, b}, cost, [=](staged::wave& w) { w.multiply(c, alpha, a, b, beta); });
}

}  // namespace

void run(const request& call, const tiled_product& work) {
  if (work.c.by_rows) {
    // An operand with equal strides lies by columns, however it is turned.
    const auto turned = [&](const matrices& m) {
      return matrix_of(batch_of(m.transposed(), work.type), m.conjugated);
    };
    return run(call, tiled_product{work.type, turned(work.b), turned(work.a), turned(work.c),
                                   work.alpha, work.beta});
  }
  const index_t m = work.c.rows;
  const index_t n = work.c.cols;
  const index_t k = work.a.cols;
  const product_plan plan(call, work);
  const blocking s = plan.fit(budget(call));
  tile_pipeline pipe(call, plan.memory(s), static_cast<double>(m) * n * k, work.type);
  void* const block_memory = pipe.take(tile_bytes(work.type, s.rows, s.cols));
  tile_ring left(pipe, tile_bytes(work.type, s.rows, s.depth));
  tile_ring right(pipe, tile_bytes(work.type, s.depth, s.cols));
  const index_t unit = call.on.tile_unit();
  const index_t strip_width = std::max(2 * unit, round_up(ceil_div(s.cols, 8), unit));

  for (index_t i = 0; i < m; i += s.rows) {
    for (index_t j = 0; j < n; j += s.cols) {
      const matrices c = work.c.block(i, j, std::min(s.rows, m - i), std::min(s.cols, n - j));
      const matrices block = pipe.tile_at(block_memory, c.rows, c.cols);
      for (index_t p = 0; p < k; p += s.depth) {
        const index_t depth = std::min(s.depth, k - p);
        const matrices a = left.fetch(work.a.block(i, p, c.rows, depth), tile_by_rows(work.a));
        const matrices b = right.fetch(work.b.block(p, j, depth, c.cols), tile_by_rows(work.b));
        // The first and last slices go by strips, so that one block leaves as the next begins.
        const bool first = p == 0;
        const bool last = p + depth == k;
        const index_t step = first || last ? strip_width : c.cols;
        for (index_t q = 0; q < c.cols; q += step) {
          const index_t width = std::min(step, c.cols - q);
          const matrices strip = block.col_range(q, width);
          if (first && !(work.beta == complex<double>(0)))
            pipe.upload(c.col_range(q, width), strip);
          multiply(pipe, strip, work.alpha, a, b.col_range(q, width), first ? work.beta : 1);
          if (last) pipe.download(strip, c.col_range(q, width));
        }
      }
    }
  }
  pipe.finish();
}

}  // namespace shoal::detail::streaming
