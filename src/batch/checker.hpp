// Argument checks. Each message names the routine and the argument, what it was and what was
// expected.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>

#include "batch/job.hpp"
#include "batch/region.hpp"

namespace shoal::detail {

/// Takes a call's arguments one by one, inputs first. The leading matrix sets the type and count.
class checker {
 public:
  checker(executor where, routine what, std::string_view label, const any_batch& leading);

  void require_square() const;
  void input(std::string_view label, const any_batch& v, index_t rows, index_t cols);
  /// A result overlaps no other argument, except that it may be the very view named `in_place`.
  void output(std::string_view label, const any_batch& v, index_t rows, index_t cols,
              std::string_view in_place = {});
  void real_output(std::string_view label, const any_batch& v, index_t rows, index_t cols);

  void index_input(std::string_view label, const any_batch& v, index_t length);
  void index_output(std::string_view label, const any_batch& v, index_t length);

  /// A result with one integer or status for each problem.
  template <class T>
  void per_problem(std::string_view label, std::span<T> values) {
    static_assert(sizeof(T) == bytes_of(scalar_type::i32));
    add_list(label, values.data(), values.size());
  }

  /// Makes the last checks, and runs the job.
  void submit(const job_operands& operands) const;

  [[noreturn]] void refuse(std::string_view label, const std::string& was,
                           const std::string& expected) const;

 private:
  static constexpr std::size_t most_arguments = 6;

  struct argument {
    std::string_view label;
    any_batch view;
    region memory;
  };

  void add(std::string_view label, const any_batch& v, scalar_type type, index_t rows,
           index_t cols);
  void add_list(std::string_view label, void* data, std::size_t size);
  void check_pointer(const argument& arg) const;
  void check_last_is_apart(std::string_view in_place) const;

  executor where_;
  routine what_;
  any_batch leading_;
  std::array<argument, most_arguments> seen_;
  std::size_t seen_count_ = 0;
};

}  // namespace shoal::detail
