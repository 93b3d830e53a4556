#include "batch/checker.hpp"

#include <cmath>
#include <cstdint>

#include "cuda/backend.hpp"

namespace shoal::detail {
namespace {

constexpr std::size_t usual_arguments = 6;

std::string sizes(index_t count, index_t rows, index_t cols) {
  return "a batch of " + std::to_string(count) + ", each " + std::to_string(rows) + " x " +
         std::to_string(cols);
}

std::string sizes(const any_batch& v) { return sizes(v.count, v.rows, v.cols); }

std::string with_strides(const any_batch& v) {
  return sizes(v) + ", with strides (" + std::to_string(v.batch_stride) + ", " +
         std::to_string(v.row_stride) + ", " + std::to_string(v.col_stride) + ")";
}

bool same_view(const any_batch& a, const any_batch& b) {
  return a.data == b.data && a.rows == b.rows && a.cols == b.cols &&
         (a.count == 1 || a.batch_stride == b.batch_stride) &&
         (a.rows == 1 || a.row_stride == b.row_stride) &&
         (a.cols == 1 || a.col_stride == b.col_stride);
}

}  // namespace

void require_size(std::size_t size, index_t count, index_t rows, index_t cols) {
  if (count < 0 || rows < 0 || cols < 0) {
    throw error("shoal::batch: asked for " + sizes(count, rows, cols) +
                "; expected no negative size");
  }
  std::size_t needed = 0;
  if (count > 0 && (__builtin_mul_overflow(rows, cols, &needed) ||
                    __builtin_mul_overflow(needed, count, &needed) || needed > size)) {
    throw error("shoal::batch: the buffer has " + std::to_string(size) +
                " elements; expected enough for " + sizes(count, rows, cols));
  }
}

checker::checker(executor where, routine what, std::string_view label, const any_batch& leading,
                 std::string_view called)
    : where_(where), what_(what), name_(called.empty() ? name(what) : called), leading_(leading) {
  require_scalars(label);
  input(label, leading, leading.rows, leading.cols);
}

checker::checker(executor where, std::string_view routine_name, const any_batch& leading)
    : where_(where), name_(routine_name), leading_(leading) {}

void checker::refuse(std::string_view label, const std::string& was,
                     const std::string& expected) const {
  throw error("shoal::" + std::string(name_) + ": " + std::string(label) + " " + was +
              "; expected " + expected);
}

void checker::require_scalars(std::string_view label) const {
  if (leading_.type == scalar_type::i32 || leading_.type == scalar_type::i64)
    refuse(label, "holds " + std::string(name(leading_.type)), "float, double or complex");
}

void checker::require_square() const {
  if (leading_.rows != leading_.cols) {
    refuse(seen_[0].label, "is " + sizes(leading_), "square matrices");
  }
}

void checker::require_rcond(double rcond) const {
  if (std::isnan(rcond)) refuse("rcond", "is NaN", "a number, or shoal::default_rcond");
}

void checker::input(std::string_view label, const any_batch& v, index_t rows, index_t cols) {
  add(label, v, leading_.type, rows, cols);
}

void checker::output(std::string_view label, const any_batch& v, index_t rows, index_t cols,
                     std::string_view in_place) {
  add(label, v, leading_.type, rows, cols);
  check_last_is_apart(in_place);
}

void checker::real_output(std::string_view label, const any_batch& v, index_t rows, index_t cols) {
  add(label, v, real_type(leading_.type), rows, cols);
  check_last_is_apart({});
}

void checker::index_input(std::string_view label, const any_batch& v, index_t length) {
  add(label, v, scalar_type::i32, length, 1);
}

void checker::index_output(std::string_view label, const any_batch& v, index_t length) {
  index_input(label, v, length);
  check_last_is_apart({});
}

void checker::count_input(std::string_view label, std::span<const index_t> values) {
  const index_t size = std::ssize(values);
  add(label, {const_cast<index_t*>(values.data()), scalar_type::i64, 1, size, 1, 0, 1, 0},
      scalar_type::i64, size, 1);
}

void checker::add_list(std::string_view label, void* data, std::size_t size, scalar_type type) {
  const bool placeholder = where_.prepares_only() && data == nullptr;
  if (!placeholder && size < static_cast<std::size_t>(leading_.count)) {
    refuse(label, "has " + std::to_string(size) + " entries",
           std::to_string(leading_.count) + ", one for each problem");
  }
  add(label, {data, type, leading_.count, 1, 1, 1, 0, 0}, type, 1, 1);
  check_last_is_apart({});
}

void checker::add(std::string_view label, const any_batch& v, scalar_type type, index_t rows,
                  index_t cols) {
  if (v.type != type) refuse(label, "holds " + std::string(name(v.type)), std::string(name(type)));
  if (v.count < 0 || v.rows < 0 || v.cols < 0) refuse(label, "is " + sizes(v), "no negative size");
  if (v.count != leading_.count || v.rows != rows || v.cols != cols) {
    refuse(label, "is " + sizes(v), sizes(leading_.count, rows, cols));
  }
  const auto memory = region::of(v, bytes_of(type));
  if (!memory) refuse(label, "is " + with_strides(v), "offsets that fit an address space");
  seen_.reserve(usual_arguments);
  seen_.push_back({label, v, *memory});
  check_pointer(seen_.back());
}

void checker::check_pointer(const argument& arg) const {
  if (arg.memory.empty()) return;
  const void* data = arg.view.data;
  const auto alignment = static_cast<std::uintptr_t>(bytes_of(real_type(arg.view.type)));
  if ((reinterpret_cast<std::uintptr_t>(data) & (alignment - 1)) != 0) {
    refuse(arg.label, "is misaligned", "a multiple of " + std::to_string(alignment) + " bytes");
  }
  if (where_.prepares_only()) return;
  if (data == nullptr) refuse(arg.label, "is a null pointer", "memory for " + sizes(arg.view));
  if (!where_.on_gpu() && !cuda::host_can_reach(data)) {
    refuse(arg.label, "is device memory", std::string(host_words_));
  }
}

void checker::check_reach() const {
  if (where_.on_gpu() && !where_.prepares_only()) {
    std::vector<const void*> addresses;
    addresses.reserve(seen_.size());
    for (const argument& arg : seen_)
      addresses.push_back(arg.memory.empty() ? nullptr : arg.view.data);
    if (const std::size_t stray = cuda::first_unreachable(addresses, where_.device());
        stray < seen_.size()) {
      refuse(seen_.at(stray).label, "is host memory or another GPU's",
             "memory that the stream's GPU can reach");
    }
  }
}

void checker::submit(const job_operands& operands) const {
  check_reach();
  detail::submit(where_, make_job(what_, operands));
}

void checker::check_last_is_apart(std::string_view in_place) const {
  const argument& result = seen_.back();
  if (result.memory.empty() || result.view.data == nullptr) return;
  if (result.memory.may_repeat()) {
    refuse(result.label, "is " + with_strides(result.view), "a separate address for each result");
  }
  for (const argument& other : std::span(seen_).first(seen_.size() - 1)) {
    if (other.view.data == nullptr || !result.memory.may_meet(other.memory)) continue;
    if (other.label != in_place) {
      refuse(result.label, "overlaps " + std::string(other.label), "separate memory");
    }
    if (!same_view(result.view, other.view)) {
      refuse(result.label, "overlaps " + std::string(other.label),
             "separate memory or exactly the same view");
    }
  }
}

}  // namespace shoal::detail
