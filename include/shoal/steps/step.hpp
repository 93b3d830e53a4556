// Steps: the kernels of the staged routes, which work on copies of large problems in global memory.
//
// A step is a struct of its arguments, with its `name` and the `lanes` of its groups; on the CPU a
// group is one thread. A group calls `run<T>(group, task)` for each part of each problem of a wave.
// A step may also have
//   parts()                                how many parts a problem has, if not one
//   workspace_bytes(lanes, scalar_bytes)   what each group needs
//   header       its file, such as "steps/products", if all.hpp does not include it
//   is_heavy     the CPU shares the parts among threads; they must not write to the ledger
//   spans_grid   all groups call `run<T>(group, grid, problems)` instead, together and once
#pragma once

#include "shoal/core/status.hpp"
#include "shoal/core/tile.hpp"
#include "shoal/core/view.hpp"
#include "shoal/kernels/drivers.hpp"

namespace shoal::detail {

/// One matrix for each problem of a wave. Strides count elements.
struct matrices {
  void* data = nullptr;
  index_t element_bytes = 0;
  index_t rows = 0, cols = 0;
  index_t batch_stride = 0, row_stride = 0, col_stride = 0;
  bool by_rows = false;     ///< Whether a row's entries are nearer each other than a column's.
  bool conjugated = false;  ///< Whether it stands for the conjugate of what is stored.

  SHOAL_FN matrices block(index_t row, index_t col, index_t height, index_t width) const {
    matrices part = shifted(height > 0 && width > 0 ? row * row_stride + col * col_stride : 0);
    part.rows = height;
    part.cols = width;
    return part;
  }
  SHOAL_FN matrices row_range(index_t first, index_t count) const {
    return block(first, 0, count, cols);
  }
  SHOAL_FN matrices rows_from(index_t first) const { return row_range(first, rows - first); }
  SHOAL_FN matrices col_range(index_t first, index_t count) const {
    return block(0, first, rows, count);
  }
  SHOAL_FN matrices cols_from(index_t first) const { return col_range(first, cols - first); }
  SHOAL_FN matrices from_problem(index_t problem) const { return shifted(problem * batch_stride); }

  SHOAL_FN matrices transposed() const {
    return {data,       element_bytes, cols,     rows,      batch_stride,
            col_stride, row_stride,    !by_rows, conjugated};
  }
  SHOAL_FN matrices conjugate() const {
    matrices other = *this;
    other.conjugated = !conjugated;
    return other;
  }
  SHOAL_FN matrices adjoint() const { return transposed().conjugate(); }
  SHOAL_FN matrices cols_reversed() const {
    matrices other = shifted((cols - 1) * col_stride);
    other.col_stride = -col_stride;
    return other;
  }
  /// With both axes reversed, which makes an upper triangle a lower one.
  SHOAL_FN matrices reversed() const {
    return cols_reversed().transposed().cols_reversed().transposed();
  }

  /// One problem's matrix as it is stored, with what is known about its sizes at compile time.
  template <class T, class Rows = index_t, class Cols = index_t>
  SHOAL_FN auto of(index_t problem) const {
    return view(static_cast<T*>(data) + problem * batch_stride, make_extent<Rows>(rows),
                make_extent<Cols>(cols), strides(row_stride, col_stride));
  }

 private:
  SHOAL_FN matrices shifted(index_t elements) const {
    matrices other = *this;
    // `prepare` has no memory, and nothing may be added to a null pointer.
    if (data != nullptr) other.data = static_cast<unsigned char*>(data) + elements * element_bytes;
    return other;
  }
};

/// What the steps have found out about each problem of a wave. All of it starts as zero.
struct ledger {
  status* given;  ///< A status that was settled outright.
  int* not_finite;
  int* broke_down;
  int* overflowed;
  int* ranks;
  status breakdown;

  SHOAL_FN status status_of(index_t problem) const {
    if (given[problem] != status::ok) return given[problem];
    if (not_finite[problem] != 0) return status::not_finite;
    if (broke_down[problem] != 0) return breakdown;
    return overflowed[problem] != 0 ? status::not_finite : status::ok;
  }
};

struct task {
  index_t problem, part;
  workspace space;
};

template <class Step>
concept grid_step = Step::spans_grid;

/// The block for steps that give a whole column, panel or problem to one group.
inline constexpr int step_block = 128;

/// All of a group's lanes in one column.
template <class Group>
using upright_mesh = mesh<Group, Group::size>;

/// Calls `visit(i)` for the calling lane's share of [first, last).
template <class Group, class Visit>
SHOAL_FN void share_out(const Group& g, index_t first, index_t last, Visit visit) {
  for (index_t i = first + g.rank(); i < last; i += Group::size) visit(i);
}

/// The same for a step that cuts [0, count) into parts of one index for each lane of a warp.
template <class Group, class Visit>
SHOAL_FN void share_part(const Group& g, const task& t, index_t count, Visit visit) {
  share_out(g, t.part * warp_size, lesser((t.part + 1) * warp_size, count), visit);
}

/// The tasks for `share_sparsely`. A prime, so that items at regular intervals spread over all.
SHOAL_FN constexpr index_t sparse_tasks(index_t count) { return lesser<index_t>(count, 8191); }

/// For work that few of `count` items have. Each lane asks `wanted(i)` of other items, and the
/// whole group calls `visit(i)` for those that are.
template <class Group, class Wanted, class Visit>
SHOAL_FN void share_sparsely(const Group& g, const task& t, index_t count, Wanted wanted,
                             Visit visit) {
  const index_t tasks = sparse_tasks(count);
  for (index_t first = t.problem; first < count; first += tasks * Group::size) {
    const index_t mine = first + g.rank() * tasks;
    bool waiting = mine < count && wanted(mine);
    while (g.vote(waiting)) {
      const int lane = g.max(waiting ? g.rank() : 0);
      visit(first + lane * tasks);
      waiting = waiting && g.rank() != lane;
    }
  }
}

struct step_launch {
  index_t problems, parts;
  void* workspace;  ///< Global memory for all groups, or null to use shared memory.
  index_t workspace_bytes;
};

/// The groups of a launch, as a step that spans them sees them.
template <class Machine>
struct launch_grid {
  index_t rank, size;
  workspace space;  ///< The calling group's.

  /// `arrivals` starts as zero, and serves every barrier of the launch.
  SHOAL_FN void sync(unsigned long long* arrivals) const { sync(arrivals, Machine::block_count()); }
  /// The same for only as many blocks as share `arrivals`.
  SHOAL_FN void sync(unsigned long long* arrivals, index_t blocks) const {
    Machine::sync_grid(arrivals, blocks);
  }

  /// Sets a count, after all that the group's lanes have written.
  template <class Group>
  SHOAL_FN void announce(const Group& g, int* count, int value) const {
    g.sync();
    if (g.rank() == 0) Machine::release(count, value);
  }
  /// Waits until at least `least` is announced, and returns what was.
  template <class Group>
  SHOAL_FN int await(const Group& g, const int* count, int least) const {
    static_assert(Group::size > warp_size, "shoal: only a block's broadcast is a barrier");
    int seen = 0;
    while (g.rank() == 0 && seen < least) seen = Machine::acquire(count);
    return g.broadcast(seen, 0);
  }
};

template <class T, class Machine = cuda_machine, class Group, class Step>
SHOAL_FN void run_step(const Group& g, const Step& work, const step_launch& launch,
                       void* shared_memory) {
  launch_grid<Machine> grid{
      group_rank<Group, Machine>(), group_count<Group, Machine>(),
      workspace_of<Group, Machine>(launch.workspace, shared_memory, launch.workspace_bytes)};
  // This shows the assembler that a warp stays together, so it makes no second copy of each
  // shuffle.
  if constexpr (Group::size == warp_size) grid.rank = g.broadcast(grid.rank, 0);
  if constexpr (grid_step<Step>) {
    work.template run<T>(g, grid, launch.problems);
  } else {
    for (index_t item = grid.rank; item < launch.problems * launch.parts; item += grid.size) {
      work.template run<T>(g, task{item / launch.parts, item % launch.parts, grid.space});
    }
  }
}

}  // namespace shoal::detail
