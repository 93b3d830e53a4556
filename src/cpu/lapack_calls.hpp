// What a call to LAPACK needs: its matrices, and its work space.
#pragma once

#include <algorithm>
#include <cstring>

#include "cpu/lapack.hpp"
#include "cpu/memory.hpp"
#include "staged/engine.hpp"

namespace shoal::detail::host {

inline const lapack_api& lapack() { return *load_attempt<lapack_api>::once().api; }

/// The hidden length of a Fortran string.
inline constexpr std::size_t one_letter = 1;

struct fortran_matrix {
  fortran_matrix(const matrices& from, index_t problem)
      : data(from.from_problem(problem).data),
        rows(static_cast<int>(from.rows)),
        cols(static_cast<int>(from.cols)),
        leading(static_cast<int>(from.col_stride)) {}

  void* data;
  int rows, cols, leading;
};

[[noreturn]] inline void refuse_work_space() {
  throw error("shoal: the matrix needs more work space than LAPACK's 32-bit integers can count");
}

/// Asks a routine how much work space it wants, calls it with that, and returns its `info`.
/// The space is followed by `spare` entries that the routine is not told of.
template <class Call>
int with_work(scalar_type type, index_t spare, Call call) {
  int size = -1;
  int info = 0;
  staged::any_scalar answer(type, 0);
  call(answer.data(), &size, &info);
  const double wanted = with_scalar(real_type(type), [&]<class T>(T value) {
    std::memcpy(&value, answer.data(), sizeof(T));
    return double{real(value)};
  });
  // A size that came back as a float may have been rounded down.
  size = static_cast<int>(std::clamp(wanted * 1.001 + 1, 0.0, 0x1p31 - 1));
  if (size > 0) call(allocate_lines((size + spare) * bytes_of(type)).get(), &size, &info);
  if (size <= 0 || info < 0) refuse_work_space();
  return info;
}

/// Of one square matrix, whose operands all have their spare lines. These return LAPACK's `info`.
int hermitian_eigenvalues(scalar_type type, const fortran_matrix& a, void* values);
/// `how` is gesdd's: "A" writes u, and "O" leaves it in a.
int singular_values(scalar_type type, const char* how, const fortran_matrix& a,
                    const fortran_matrix& u, void* values, const fortran_matrix& vh);

}  // namespace shoal::detail::host
