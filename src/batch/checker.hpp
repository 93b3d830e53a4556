// Argument checks. Each message names the routine and the argument, what it was and what was
// expected.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "batch/job.hpp"
#include "batch/region.hpp"

namespace shoal::detail {

/// Takes a call's arguments one by one, inputs first. The leading matrix sets the type and count.
class checker {
 public:
  /// `called` is the public name, if it is not the routine's.
  checker(executor where, routine what, std::string_view label, const any_batch& leading,
          std::string_view called = {});
  /// For a call that is no `job`. It takes no argument in.
  checker(executor where, std::string_view routine_name, const any_batch& leading);

  /// The number of matrices in the arguments that follow.
  void set_count(index_t count) { leading_.count = count; }

  /// What a call on the CPU says that it expected, when it is given device memory.
  void expect_memory(std::string_view words) { host_words_ = words; }

  /// Of the leading matrix.
  void require_scalars(std::string_view label) const;
  void require_square() const;
  void require_rcond(double rcond) const;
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
    static_assert(sizeof(T) == sizeof(int) || same<T, index_t>);
    add_list(label, values.data(), values.size(),
             same<T, index_t> ? scalar_type::i64 : scalar_type::i32);
  }
  /// An input of any length, in a batch of one.
  void count_input(std::string_view label, std::span<const index_t> values);

  /// An input of a type of its own, or with `check_last_is_apart` a result.
  void add(std::string_view label, const any_batch& v, scalar_type type, index_t rows,
           index_t cols);
  void check_last_is_apart(std::string_view in_place) const;
  /// The last check: that the GPU can reach every argument.
  void check_reach() const;

  /// Makes the last check, and runs the job.
  void submit(const job_operands& operands) const;

  [[noreturn]] void refuse(std::string_view label, const std::string& was,
                           const std::string& expected) const;

 private:
  struct argument {
    std::string_view label;
    any_batch view;
    region memory;
  };

  void add_list(std::string_view label, void* data, std::size_t size, scalar_type type);
  void check_pointer(const argument& arg) const;

  executor where_;
  routine what_{};
  std::string_view name_;
  std::string_view host_words_ = "host memory for shoal::cpu";
  any_batch leading_;
  std::vector<argument> seen_;
};

}  // namespace shoal::detail
