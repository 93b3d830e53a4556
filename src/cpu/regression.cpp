#include "cpu/regression.hpp"

#include <algorithm>
#include <vector>

#include "cpu/factoring.hpp"
#include "cpu/memory.hpp"
#include "cpu/threads.hpp"

namespace shoal::detail::host {
namespace {

/// Larger packs of blocks fall out of the caches.
constexpr index_t most_coefficients = 32;
/// Among this many tasks, those of like length share a pack.
constexpr index_t most_sorted = 64;

/// Whether a shared design's recording serves, which costs less than a lane of a factorisation.
template <class T>
bool is_replayed(const regression_data& data, const assignment& given) {
  if (data.recordings == nullptr) return false;
  const table_rows<T> rows = data.table<T>(given.segment.problem, given.range.first);
  for (index_t i = 0; i < given.range.count; ++i) {
    if (const T y = rows.y[rows.place(i)]; y != y) return false;
  }
  return true;
}

/// Fills a step's empty factor from one lane of `factoring`'s numbers.
struct gathered_lane {
  const double* numbers;
  int width;

  template <class Mesh, class Factor>
  void operator()(const regression_data& /*all*/, const Mesh& /*mesh*/, Factor& factor,
                  segment_name /*segment*/, row_range range, workspace /*space*/) const {
    index_t at = 0;
    for_each_number(factor, [&]<class Number>(Number& number) {
      number = static_cast<Number>(numbers[at++ * width]);
    });
    factor.depth = regression_data::depth_of(range);
  }
};

/// What one thread does, with its own memory.
template <class T, class Step>
class worker {
 public:
  worker(const Step& step, const staged::any_step& erased, factoring packs)
      : step_(step),
        erased_(erased),
        packs_(packs),
        bytes_(std::max(erased.thread_bytes, packs.workspace_bytes(step.data.n))),
        memory_(allocate_lines(bytes_)),
        numbers_(numbers_of_factor(step.data.n) * packs.width) {}

  void run(index_t first, index_t last) {
    for (; first < last; first += most_sorted) {
      waiting_.clear();
      for (index_t place = first; place < std::min(first + most_sorted, last); ++place) {
        const assignment given = step_.assigned(step_.data, place);
        if (given.mine && given.range.count > 0 && !is_replayed<T>(step_.data, given)) {
          waiting_.push_back({place, given});
        } else {
          erased_.run_here(erased_.arguments, place, place + 1, space());
        }
      }
      std::ranges::sort(waiting_, {},
                        [](const entry& e) { return std::pair(-e.given.range.count, e.place); });
      for (std::span<const entry> rest = waiting_; !rest.empty();) {
        const std::size_t count = std::min<std::size_t>(packs_.width, rest.size());
        run_pack(rest.first(count));
        rest = rest.subspan(count);
      }
    }
  }

 private:
  struct entry {
    index_t place;
    assignment given;
  };

  workspace space() const { return {memory_.get(), bytes_}; }

  void run_pack(std::span<const entry> entries) {
    lanes_.clear();
    for (const entry& e : entries) lanes_.push_back(e.given);
    packs_.run(step_.data, lanes_, numbers_.data(), space());
    const double* lane = numbers_.data();
    for (const entry& e : entries) {
      step_.template run<T>(thread{}, task{e.place, 0, space()},
                            gathered_lane{lane++, packs_.width});
    }
  }

  const Step& step_;
  const staged::any_step& erased_;
  factoring packs_;
  index_t bytes_;
  std::shared_ptr<void> memory_;
  std::vector<double> numbers_;
  std::vector<entry> waiting_;
  std::vector<assignment> lanes_;
};

template <class Step>
bool run(const Step& step, const staged::any_step& erased, index_t tasks, int threads) {
  const factoring packs = pack_factoring(erased.type);
  if (packs.run == nullptr || step.data.n == 0 || step.data.n > most_coefficients) return false;
  const index_t steps = ceil_div(tasks, packs.width);
  for_each_range(steps, threads, [&](int /*thread*/, index_t first, index_t last) {
    const auto take = [&]<class T>(T /*type*/) {
      worker<T, Step>(step, erased, packs)
          .run(first * packs.width, std::min(last * packs.width, tasks));
    };
    erased.type == scalar_type::f32 ? take(float{}) : take(double{});
  });
  return true;
}

}  // namespace

bool run_on_packs(const staged::any_step& work, index_t tasks, int threads) {
  if (work.name == fit_rows<>::name) {
    return run(*static_cast<const fit_rows<>*>(work.arguments), work, tasks, threads);
  }
  if (work.name != factor_segments<>::name) return false;
  const auto& step = *static_cast<const factor_segments<>*>(work.arguments);
  return step.takes != factor_segments<>::rows::times_residuals && run(step, work, tasks, threads);
}

}  // namespace shoal::detail::host
