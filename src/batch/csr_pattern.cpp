// Checking CSR indices, and putting their analysis where the solvers run.
#include <algorithm>
#include <cstdint>
#include <limits>
#include <string>

#include "cpu/memory.hpp"
#include "cuda/backend.hpp"
#include "cuda/sparse.hpp"
#include "shoal/device_array.hpp"
#include "staged/sparse_pattern.hpp"

namespace shoal {
namespace detail {
namespace {

using std::to_string;

constexpr index_t most_size = std::numeric_limits<int>::max();

[[noreturn]] void refuse(const std::string& was, const std::string& expected) {
  throw error("shoal::csr_pattern: " + was + "; expected " + expected);
}

std::size_t width_of(const index_list& list) {
  return list.is_wide ? sizeof(index_t) : sizeof(int);
}

/// One system of a list.
class csr_checker {
 public:
  csr_checker(std::span<const csr_indices> all, std::size_t number)
      : given_(all[number]), number_(number), is_alone_(all.size() == 1) {}

  void check_sizes() const {
    if (std::min(given_.rows, given_.cols) < 0 || std::max(given_.rows, given_.cols) > most_size) {
      fail("the shape is " + to_string(given_.rows) + " x " + to_string(given_.cols),
           "sizes from 0 to " + to_string(most_size));
    }
    if (given_.indptr.size != static_cast<std::size_t>(given_.rows) + 1) {
      fail("indptr has " + to_string(given_.indptr.size) + " entries",
           to_string(given_.rows + 1) + ", one more than the rows");
    }
    if (given_.indices.size > most_size) {
      fail("indices has " + to_string(given_.indices.size) + " entries",
           "at most " + to_string(most_size));
    }
  }

  /// The indices in host memory, which last as long as this does.
  const csr_indices& checked(executor where) {
    const bool waits = fetch(where, "indptr", given_.indptr, copies_[0]);
    if (fetch(where, "indices", given_.indices, copies_[1]) || waits) synchronize(where.device());
    check_indptr();
    check_columns();
    return given_;
  }

 private:
  [[noreturn]] void fail(const std::string& was, const std::string& expected) const {
    refuse((is_alone_ ? "" : "in system " + to_string(number_) + ", ") + was, expected);
  }

  /// Whether the list was in device memory.
  bool fetch(executor where, const std::string& label, index_list& list,
             std::vector<std::byte>& copied) const {
    if (list.size == 0) return false;
    if (list.data == nullptr)
      fail(label + " is a null pointer", "memory for " + to_string(list.size) + " entries");
    if (reinterpret_cast<std::uintptr_t>(list.data) % width_of(list) != 0)
      fail(label + " is misaligned", "a multiple of " + to_string(width_of(list)) + " bytes");
    if (cuda::host_can_reach(list.data)) return false;
    if (!where.on_gpu()) fail(label + " is device memory", "host memory for shoal::cpu");
    copied.resize(list.size * width_of(list));
    copy(where.device(), transfer::download, list.data, copied.size(), copied.data(),
         copied.size());
    list.data = copied.data();
    return true;
  }

  void check_indptr() const {
    const auto at = [&](index_t i) { return entry_of(given_.indptr, i); };
    const auto is = [&](index_t i) {
      return "indptr[" + to_string(i) + "] is " + to_string(at(i));
    };
    if (at(0) != 0) fail(is(0), "0");
    for (index_t i = 1; i <= given_.rows; ++i) {
      if (at(i) < at(i - 1))
        fail(is(i), "at least " + to_string(at(i - 1)) + ", because indptr must not fall");
    }
    if (at(given_.rows) != static_cast<index_t>(given_.indices.size))
      fail(is(given_.rows), to_string(given_.indices.size) + ", the length of indices");
  }

  void check_columns() const {
    for (index_t k = 0; k < static_cast<index_t>(given_.indices.size); ++k) {
      const index_t col = entry_of(given_.indices, k);
      if (col >= 0 && col < given_.cols) continue;
      index_t row = 0;
      while (entry_of(given_.indptr, row + 1) <= k) ++row;
      fail("indices[" + to_string(k) + "], in row " + to_string(row) + ", is " + to_string(col),
           "a column that is at least 0 and below " + to_string(given_.cols));
    }
  }

  csr_indices given_;
  std::size_t number_;
  bool is_alone_;
  std::array<std::vector<std::byte>, 2> copies_;
};

/// The systems' shapes as far as their sizes give them, and one more that stands for their end.
std::vector<sparse_shape> place_systems(std::span<const csr_indices> systems) {
  std::vector<sparse_shape> shapes(systems.size() + 1);
  for (std::size_t i = 0; i < systems.size(); ++i) {
    csr_checker(systems, i).check_sizes();
    sparse_shape& shape = shapes[i];
    shape.rows = static_cast<int>(systems[i].rows);
    shape.cols = static_cast<int>(systems[i].cols);
    shape.values = static_cast<int>(systems[i].indices.size);
    sparse_shape& next = shapes[i + 1];
    next.number = shape.number + 1;
    next.first_row = shape.first_row + shape.rows;
    next.first_col = shape.first_col + shape.cols;
    next.first_value = shape.first_value + shape.values;
    next.first_word = shape.first_word + shape.words();
  }
  return shapes;
}

std::size_t bytes_up_to(const sparse_shape& end) {
  return pattern_layout::shape_bytes(end.number) + end.first_word * sizeof(int);
}

void refuse_capture(executor where) {
  if (where.on_gpu() && cuda::is_being_captured(where.device()))
    refuse("the stream is being captured", "a pattern that is built before the CUDA graph");
}

void check_memory(executor where, const void* memory, std::size_t bytes, std::size_t needed) {
  if (bytes < needed) refuse("memory has " + to_string(bytes) + " bytes", to_string(needed));
  if (needed == 0) return;
  if (memory == nullptr || reinterpret_cast<std::uintptr_t>(memory) % workspace_alignment != 0)
    refuse("memory is null or misaligned", "a multiple of 16 bytes");
  if (where.on_gpu() ? cuda::first_unreachable({&memory, 1}, where.device()) == 0
                     : !cuda::host_can_reach(memory)) {
    refuse("memory is out of reach", where.on_gpu() ? "device memory" : "host memory");
  }
}

void order_by_work(pattern_layout& layout) {
  auto& shapes = layout.shapes;
  const auto odd = std::ranges::find_if(shapes, [](const auto& s) { return s.rows != s.cols; });
  if (odd != shapes.end()) layout.first_not_square = *odd;
  std::ranges::stable_sort(shapes, std::greater{}, &sparse_shape::work);
}

}  // namespace

std::size_t pattern_bytes(std::span<const csr_indices> systems) {
  return bytes_up_to(place_systems(systems).back());
}

analysed_pattern analyse_pattern(executor where, std::span<const csr_indices> systems, void* memory,
                                 std::size_t bytes) {
  const auto layout = std::make_shared<pattern_layout>();
  layout->shapes = place_systems(systems);
  const sparse_shape end = layout->shapes.back();
  layout->shapes.pop_back();
  refuse_capture(where);
  check_memory(where, memory, bytes, bytes_up_to(end));

  // The stream may still be writing the indices, even in memory that the host can reach.
  if (where.on_gpu()) synchronize(where.device());
  std::vector<std::byte> staging(where.on_gpu() ? bytes_up_to(end) : 0);
  std::byte* const image = where.on_gpu() ? staging.data() : static_cast<std::byte*>(memory);
  for (sparse_shape& shape : layout->shapes) {
    staged::analyse(csr_checker(systems, shape.number).checked(where), shape,
                    reinterpret_cast<int*>(image + pattern_layout::shape_bytes(end.number)));
  }
  order_by_work(*layout);
  std::ranges::copy(std::as_bytes(std::span(layout->shapes)), image);
  if (where.on_gpu()) {
    copy(where.device(), transfer::upload, image, staging.size(), memory, staging.size());
    synchronize(where.device());
  }
  return {memory,        where.on_gpu(),  end.number, end.first_row,
          end.first_col, end.first_value, layout};
}

}  // namespace detail

csr_pattern::csr_pattern(executor where, std::span<const csr_indices> systems) {
  const std::size_t bytes = detail::pattern_bytes(systems);
  detail::refuse_capture(where);
  if (where.on_gpu()) {
    const auto array = std::make_shared<device_array<std::byte>>(where.device(), bytes);
    memory_ = {array, array->data()};
  } else {
    memory_ = detail::host::allocate_lines(static_cast<index_t>(bytes));
  }
  analysed_ = detail::analyse_pattern(where, systems, memory_.get(), bytes);
}

}  // namespace shoal
