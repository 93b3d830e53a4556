#include "cpu/lapack_calls.hpp"

#include <limits>
#include <vector>

namespace shoal::detail::host {
namespace {

index_t spare_entries(const fortran_matrix& a) {
  return staged::rank_revealing_engine::spare_lines * a.leading;
}

}  // namespace

int hermitian_eigenvalues(scalar_type type, const fortran_matrix& a, void* values) {
  const index_t n = a.cols;
  const index_t reals_wanted = (2 * n + 6) * n + 1;
  if (reals_wanted > std::numeric_limits<int>::max()) refuse_work_space();
  const bool is_real = type == real_type(type);
  const int real_count = static_cast<int>(reals_wanted);
  const auto reals = allocate_lines(is_real ? 0 : reals_wanted * bytes_of(real_type(type)));
  const int integer_count = 5 * a.cols + 3;
  std::vector<int> integers(integer_count);
  return with_work(type, spare_entries(a), [&](void* work, int* size, int* info) {
    const auto call = [&](auto... rest) {
      lapack().heevd(type, "V", "L", &a.cols, a.data, &a.leading, values, work, size, rest...,
                     integers.data(), &integer_count, info, one_letter, one_letter);
    };
    is_real ? call() : call(reals.get(), &real_count);
  });
}

int singular_values(scalar_type type, const char* how, const fortran_matrix& a,
                    const fortran_matrix& u, void* values, const fortran_matrix& vh) {
  const index_t n = a.cols;
  const bool is_real = type == real_type(type);
  const auto reals = allocate_lines(is_real ? 0 : (5 * n + 7) * n * bytes_of(real_type(type)));
  std::vector<int> integers(8 * n);
  return with_work(type, spare_entries(a), [&](void* work, int* size, int* info) {
    const auto call = [&](auto... rest) {
      lapack().gesdd(type, how, &a.cols, &a.cols, a.data, &a.leading, values, u.data, &u.leading,
                     vh.data, &vh.leading, work, size, rest..., integers.data(), info, one_letter);
    };
    is_real ? call() : call(reals.get());
  });
}

}  // namespace shoal::detail::host
