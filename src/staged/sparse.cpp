#include "staged/sparse.hpp"

#include <algorithm>

namespace shoal::detail::staged {
namespace {

/// With this many problems of a size, a group for each keeps most of a machine busy.
constexpr index_t most_spread_problems = 64;
/// Below this, the launches around the library's products cost more than a whole iteration in a
/// grid.
constexpr index_t least_library_work = index_t{1} << 24;
/// The work of one block in the time that an iteration's grid-wide barriers take.
constexpr index_t grid_overhead = 20000;

constexpr int large_block = 512, sweep_block = 256;
/// These two let a multiprocessor hold 512 threads.
constexpr int most_registers = 128;
constexpr index_t bytes_for_a_lane = 432;
constexpr index_t most_global_bytes = index_t{2} << 30;
constexpr int iterations_between_polls = 8;

/// The solver's step of the kind, in groups of `lanes`. The CPU never runs it.
any_step step_of(const sparse_job& work, const void* arguments, std::string_view of_lsmr,
                 std::string_view of_cg, int lanes) {
  const bool is_cg = work.problems.settings.method == sparse_method::cg;
  any_step step{arguments, is_cg ? of_cg : of_lsmr, work.type, lanes, 1, nullptr};
  step.header = "steps/sparse";
  step.most_registers = most_registers;
  return step;
}

template <template <class> class Method>
void run_by_group(runner& on, const sparse_device& device, const sparse_job& work, index_t first,
                  index_t last, int lanes) {
  if (first == last) return;
  const index_t scalar = bytes_of(work.type);
  const auto [vectors, values, both] = work.most_sizes(first, last);
  sparse_by_group<Method> step{work.part(first, last), 0, nullptr, values};
  step.tasks = step.problems.count();
  any_step erased = step_of(work, &step, "lsmr_by_group", "cg_by_group", lanes);
  erased.group_bytes = both * scalar;
  erased.most_workspace_bytes = most_global_bytes;

  // The vectors are read at random, so they have the first claim to shared memory.
  const index_t room = device.shared_room;
  std::shared_ptr<void> memory;
  if (lanes > warp_size && erased.group_bytes > room && vectors * scalar <= room) {
    erased.group_bytes = vectors * scalar;
    step.tasks = std::min({step.tasks, 4 * device.multiprocessors,
                           std::max<index_t>(most_global_bytes / (values * scalar), 1)});
    memory = on.allocate(step.tasks * values * scalar);
    step.values = memory.get();
  }
  on.launch(erased, step.tasks);
}

template <template <class> class Method, class T>
void run_by_grid(runner& on, const sparse_device& device, const sparse_job& work, index_t first,
                 index_t last) {
  if (first == last) return;
  const index_t blocks =
      std::clamp<index_t>(work.shapes[first].work() / (4 * large_block), 1, device.multiprocessors);
  const auto memory = on.allocate(work.most_sizes(first, last).both * sizeof(T));
  const auto totals = on.allocate(2 * blocks * sizeof(sweep_totals<T>));
  const auto arrivals = on.allocate(sizeof(unsigned long long));
  on.clear(arrivals.get(), sizeof(unsigned long long));
  const sparse_by_grid<Method> step{work.part(first, last), memory.get(), totals.get(),
                                    static_cast<unsigned long long*>(arrivals.get())};
  any_step erased = step_of(work, &step, "lsmr_by_grid", "cg_by_grid", large_block);
  erased.spans_grid = true;
  erased.threads = large_block;
  on.launch(erased, blocks);
}

/// Launches each sweep of one problem, after the library's product if it has one. The state stays
/// on the device, and sweeps that are launched after it has left their phase do nothing.
template <template <class> class Method, class T>
class polling_driver {
  using state = typename Method<T>::state;

 public:
  polling_driver(runner& on, const sparse_device& device, const sparse_job& work,
                 const sparse_shape& shape, index_t set)
      : on_(on),
        device_(device),
        step_{work.problems, shape, set, nullptr, nullptr, nullptr, nullptr, 0},
        erased_(step_of(work, &step_, "lsmr_by_sweep", "cg_by_sweep", sweep_block)) {
    const sparse_settings& settings = work.problems.settings;
    const index_t longest = std::max(shape.rows, shape.cols);
    erased_.most_registers = most_registers / 2;
    step_.parts = static_cast<int>(
        std::clamp<index_t>(shape.work() / (4 * sweep_block), 1, 4 * device.multiprocessors));
    step_.memory = hold((settings.vector_size(shape) + settings.value_size(shape)) * sizeof(T));
    step_.product = hold(longest * sizeof(T));
    step_.totals = hold(step_.parts * sizeof(sweep_totals<T>));
    step_.state = hold(sizeof(state));
  }
  polling_driver(const polling_driver&) = delete;

  void solve() {
    if (!device_.read) return on_.launch(erased_, 1);
    const auto s = step_.problems.system(step_.shape, step_.set, static_cast<T*>(step_.memory));
    const auto plan = [&](const sparse_matrix<T>& m, index_t cols, const T* x) {
      return device_.plan_product({erased_.type, m.count, cols, s.entries, m.starts, m.indices,
                                   m.values, x, step_.product});
    };
    plain_ = plan(s.a, s.cols(), s.v);
    if (s.settings.method == sparse_method::lsmr) transposed_ = plan(s.transpose, s.rows(), s.u);
    solve_iteratively<Method<T>>(*this, s.settings);
  }

  template <class Sweep>
  void run(Sweep /*which*/) {
    if (Sweep::product == sparse_product::plain) plain_();
    if (Sweep::product == sparse_product::transposed) transposed_();
    launch(Method<T>::sweeps::template number_of<Sweep>(), Sweep::sums > 0);
  }

  bool iterating() {
    return ++unpolled_ % iterations_between_polls != 0 || phase() == sparse_phase::iterating;
  }
  bool finished() { return phase() == sparse_phase::finished; }

 private:
  void* hold(index_t bytes) {
    void* const data = held_.emplace_back(on_.allocate(bytes)).get();
    on_.clear(data, bytes);
    return data;
  }

  void launch(int sweep_number, bool has_sums) {
    step_.sweep_number = sweep_number;
    step_.settles = false;
    on_.launch(erased_, step_.parts);
    step_.settles = true;
    if (has_sums) on_.launch(erased_, 1);
  }

  sparse_phase phase() const { return device_.read(&static_cast<state*>(step_.state)->phase); }

  runner& on_;
  const sparse_device& device_;
  std::vector<std::shared_ptr<void>> held_;
  sparse_by_sweep<Method> step_;
  any_step erased_;
  std::function<void()> plain_, transposed_;
  index_t unpolled_ = 0;
};

template <template <class> class Method, class T>
void run_by_sweep(runner& on, const sparse_device& device, const sparse_job& work) {
  for (index_t i = 0; i < std::ssize(work.shapes); ++i) {
    // The library is not given an empty matrix.
    if (work.shapes[i].entries == 0) {
      run_by_grid<Method, T>(on, device, work, i, i + 1);
      continue;
    }
    for (index_t set = 0; set < work.problems.sets; ++set)
      polling_driver<Method, T>(on, device, work, work.shapes[i], set).solve();
  }
}

template <template <class> class Method, class T>
void run_typed(runner& on, const sparse_device& device, const sparse_job& work) {
  if (device.plan_product) return run_by_sweep<Method, T>(on, device, work);
  const index_t systems = std::ssize(work.shapes);
  const index_t spread = work.spread_count(grid_overhead);
  // The first of the rest that is small enough for so many lanes.
  const auto first_for = [&](int lanes) -> index_t {
    if (work.route == sparse_route::block) return systems;
    const auto too_large = [&](const sparse_shape& shape) {
      return shape.work() * index_t{sizeof(T)} > lanes * bytes_for_a_lane;
    };
    return std::ranges::partition_point(work.shapes.subspan(spread), too_large) -
           work.shapes.begin();
  };
  run_by_grid<Method, T>(on, device, work, 0, spread);
  run_by_group<Method>(on, device, work, spread, first_for(step_block), large_block);
  run_by_group<Method>(on, device, work, first_for(step_block), first_for(warp_size), step_block);
  run_by_group<Method>(on, device, work, first_for(warp_size), systems, warp_size);
}

}  // namespace

index_t sparse_job::spread_count(index_t overhead) const {
  if (route != sparse_route::automatic) return route >= sparse_route::grid ? std::ssize(shapes) : 0;
  index_t count = 0;
  for (; count < std::ssize(shapes); ++count) {
    const index_t work = shapes[count].work();
    const auto is_peer = [&](const sparse_shape& other) { return 2 * other.work() >= work; };
    const auto rest = shapes.subspan(count);
    const index_t peers =
        (std::ranges::partition_point(rest, is_peer) - rest.begin() + count) * problems.sets;
    if (peers > most_spread_problems || work < peers * overhead) break;
  }
  return count;
}

sparse_job::sizes sparse_job::most_sizes(index_t first, index_t last) const {
  sizes most;
  for (const sparse_shape& shape : shapes.subspan(first, last - first)) {
    const index_t vectors = problems.settings.vector_size(shape);
    const index_t values = problems.settings.value_size(shape);
    most = {std::max(most.vectors, vectors), std::max(most.values, values),
            std::max(most.both, vectors + values)};
  }
  return most;
}

bool sparse_job::wants_library() const {
  if (route != sparse_route::automatic) return route == sparse_route::cusparse;
  return problems.systems * problems.sets == 1 && shapes[0].work() >= least_library_work;
}

void run(runner& on, const sparse_device& device, const sparse_job& work) {
  with_method(work, [&]<template <class> class Method, class T>() {
    run_typed<Method, T>(on, device, work);
  });
}

}  // namespace shoal::detail::staged
