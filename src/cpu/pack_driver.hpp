// A batch kernel as the CPU runs it on packs.
//
// Every entry point is flattened. An out-of-line copy of a shared inline function could be picked
// by the linker for callers on a processor that lacks these instructions; a test looks for such
// copies.
#pragma once

#include "cpu/backend.hpp"
#include "cpu/lookahead.hpp"
#include "cpu/pack_view.hpp"

namespace shoal::detail::host::SHOAL_ISA {

/// Computes on packs of R.
template <class Kernel, class Shape, class R>
[[gnu::flatten]] void run_packs(const arguments& given, index_t first, index_t last,
                                workspace space) {
  constexpr int width = pack<R>::width;
  const arguments args = given;  // A copy, which no store can be taken to change.
  using order = typename Shape::n;
  // Tiles of line-wide packs need the first cache for themselves.
  constexpr bool crowded = !is_fixed<order> && sizeof(pack<R>) >= line_bytes;
  lookahead<R, crowded ? cache::second : cache::first> ahead(args, sizeof(typename Shape::scalar));
  // A small pack is solved in little more time than memory takes to answer.
  [[maybe_unused]] const int distance = (args.m * args.n * sizeof(pack<R>) <= 8192 ? 2 : 1) * width;
  for (index_t number = first; number < last; number += width) {
    const int valid = static_cast<int>(lesser<index_t>(width, last - number));
    const item<Shape, several_problems<R>> problems(args, number, {valid});
    const auto outcome = [&] {
      const mesh<thread_looking_ahead<decltype(ahead)>, 1> fetching({{}, &ahead});
      if constexpr (!is_fixed<order>) {
        ahead.aim_at(number + distance);
        return Kernel::run(fetching, problems, space);
      } else if constexpr (capacity_of<order> * capacity_of<order> * sizeof(pack<R>) >
                           most_bytes_at_once) {
        ahead.aim_at(number + 3 * width);
        return Kernel::run(fetching, problems, in_registers{});
      } else {
        ahead.fetch_pack(number + 3 * width);
        return Kernel::run(mesh<thread, 1>(thread{}), problems, in_registers{});
      }
    }();

    const auto code = [](status s) { return pack<R>(static_cast<R>(s)); };
    const pack<R> codes =
        select(outcome.not_finite, code(status::not_finite),
               select(outcome.broke_down, code(outcome.breakdown), code(status::ok)));
    for (int lane = 0; lane < valid; ++lane) {
      args.statuses[number + lane] = static_cast<status>(static_cast<int>(codes[lane]));
      if (args.ranks != nullptr) args.ranks[number + lane] = static_cast<int>(args.n);
    }
  }
}

template <class Kernel, class Shape, class R = typename Shape::scalar>
constexpr kernel entry{run_packs<Kernel, Shape, R>, pack<R>::width};

/// The kernel with compile-time sizes, if the job has one.
kernel find_small_kernel(const job& work);

}  // namespace shoal::detail::host::SHOAL_ISA
