// Chooses among the builds of the pack_*.cpp files.
#include <algorithm>
#include <cstdlib>
#include <string>

#include "cpu/backend.hpp"
#include "cpu/factoring.hpp"

namespace shoal::detail::host {

namespace baseline {
kernel find_kernel(const job& work);
factoring find_factoring(scalar_type type);
}  // namespace baseline
namespace avx2 {
kernel find_kernel(const job& work);
factoring find_factoring(scalar_type type);
}  // namespace avx2
namespace avx512 {
kernel find_kernel(const job& work);
factoring find_factoring(scalar_type type);
}  // namespace avx512

namespace {

/// Larger packs of matrices fall out of the caches. LU is overtaken sooner, because each lane picks
/// its pivot's row out of all of them.
index_t max_pack_order(const job& work) {
  if (!work.factors_by_lu()) return 128;
  return work.args.problems == 1 ? most_lone_columns : 64;
}

struct candidate {
  std::string_view name;
  kernel (*find)(const job&) = nullptr;
  factoring (*find_factoring)(scalar_type) = nullptr;
};

candidate choose_instruction_set() {
  const char* setting = std::getenv("SHOAL_SIMD");
  const std::string_view cap = setting == nullptr || *setting == '\0' ? "avx512" : setting;
  if (cap != "none" && cap != "baseline" && cap != "avx2" && cap != "avx512") {
    throw error("shoal: SHOAL_SIMD is \"" + std::string(cap) +
                "\"; expected none, baseline, avx2 or avx512");
  }
#if defined(SHOAL_X86_PACKS)
  // Unlike xsimd's detection, this also asks whether the operating system saves the registers.
  const bool fused = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  if (cap == "avx512" && fused && __builtin_cpu_supports("avx512f")) {
    return {"avx512", avx512::find_kernel, avx512::find_factoring};
  }
  if (cap.starts_with("avx") && fused) return {"avx2", avx2::find_kernel, avx2::find_factoring};
#endif
#if defined(SHOAL_PACKS)
  if (cap != "none") return {"baseline", baseline::find_kernel, baseline::find_factoring};
#endif
  return {"none"};
}

}  // namespace

kernel pack_kernel(const job& work) {
  const candidate chosen = choose_instruction_set();
  // A lone long problem is quicker in float than in one lane of doubles.
  const bool is_fit = work.is_tall_lstsq() && (!work.is_long() || work.args.problems > 1);
  const bool suits = work.type == real_type(work.type) && work.args.n <= max_pack_order(work) &&
                     work.args.chunks == 1 && !work.args.estimates &&
                     (work.is_square() || work.is_spectral() || is_fit);
  return chosen.find != nullptr && suits ? chosen.find(work) : kernel{};
}

factoring pack_factoring(scalar_type type) {
  const candidate chosen = choose_instruction_set();
  return chosen.find_factoring != nullptr ? chosen.find_factoring(type) : factoring{};
}

std::string_view instruction_set() { return choose_instruction_set().name; }

}  // namespace shoal::detail::host
