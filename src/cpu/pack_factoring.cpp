// Regression factors on SIMD packs of doubles, compiled once for each instruction set. The entry
// point is flattened, for the reason that pack_driver.hpp gives.
#include "cpu/factoring.hpp"
#include "cpu/pack_lanes.hpp"

namespace shoal::detail::host::SHOAL_ISA {
namespace {

using T = pack<double>;

/// A block of eight columns of the widest packs then fits in the first cache.
constexpr index_t block_rows = 32;

/// A source of rows with another table in each lane. A lane that has run out gives no weight to its
/// last row.
template <class Held>
class packed_rows {
 public:
  packed_rows(const regression_data& data, std::span<const assignment> lanes) {
    double counts[T::width];
    for (int lane = 0; lane < T::width; ++lane) {
      const assignment& given = lanes[lesser<index_t>(lane, std::ssize(lanes) - 1)];
      tables_[lane] = data.table<Held>(given.segment.problem, given.range.first);
      last_[lane] = given.range.count - 1;
      counts[lane] = static_cast<double>(given.range.count);
      longest_ = greater(longest_, given.range.count);
    }
    counts_ = T::lanes_type::load_unaligned(counts);
  }

  index_t longest() const { return longest_; }

  template <class Row>
  T read(index_t i, bool /*inside*/, const Row& row) const {
    const table_rows<Held>& any = tables_[0];
    index_t places[T::width];
    repeat<T::width>([&](int lane) { places[lane] = tables_[lane].place(lesser(i, last_[lane])); });
    const auto addresses = [&](auto first_of, index_t step) {
      lane_addresses<const Held, double> at;
      repeat<T::width>(
          [&](int lane) { at.lanes[lane] = first_of(tables_[lane]) + places[lane] * step; });
      return at;
    };

    const int ones = any.intercept ? 1 : 0;
    if (any.intercept) row.a(row.slot, 0) = T(1);
    if (row.cols() > ones) {
      addresses([](const auto& table) { return table.x; }, any.row_stride)
          .read_line(0, any.col_stride, 0, row.cols() - ones,
                     [&](int j, T entry) { row.a(row.slot, j + ones) = entry; });
    }
    row.y() = addresses([](const auto& table) { return table.y.data; }, any.y.step).gather(0);
    const auto weights = [](const auto& table) { return table.weights.data; };
    const T weight = weighs() ? addresses(weights, any.weights.step).gather(0) : T(1);
    return select(T(static_cast<double>(i)) < counts_, weight, T(0));
  }

  template <class Row>
  T settle(const Row& row, T& weight) const {
    return weighted_rows::settle(row, weight, weighs());
  }

 private:
  bool weighs() const { return tables_[0].weights.data != nullptr; }

  T counts_;
  table_rows<Held> tables_[T::width];
  index_t last_[T::width];
  index_t longest_ = 0;
};

template <class Held>
[[gnu::flatten]] void factor_lanes(const regression_data& data, std::span<const assignment> lanes,
                                   double* numbers, workspace space) {
  const mesh<thread, 1> alone(thread{});
  const packed_rows<Held> source(data, lanes);
  auto factor = make_regression_factor<T>(alone, data.n, space);
  factor.template add<block_rows>(alone, source.longest(), source, space);
  // Adding zero removes the sign of a zero, which depends on the lengths of the other lanes.
  for_each_number(factor, [&](T number) {
    (number + T(0)).lanes.store_unaligned(numbers);
    numbers += T::width;
  });
}

}  // namespace

factoring find_factoring(scalar_type type) {
  return {type == scalar_type::f32 ? factor_lanes<float> : factor_lanes<double>, T::width};
}

}  // namespace shoal::detail::host::SHOAL_ISA
