// How a job is laid on the GPU: which group, which mesh, and in what storage.
#pragma once

#include <compare>
#include <optional>
#include <vector>

#include "batch/job.hpp"
#include "shoal/core/group.hpp"

namespace shoal::detail::cuda {

struct device_limits {
  int architecture;  ///< Compute capability times ten.
  int multiprocessors;
  int shared_bytes;  ///< The most that one block may have.

  /// What a block's own scratch leaves of that for workspaces.
  index_t shared_room() const { return shared_bytes - index_t{sizeof(block_scratch)}; }
};

struct plan {
  int lanes = 1;       ///< In a group. More than 32 make a block.
  int height = 1;      ///< Of the mesh.
  int row_slots = 0;   ///< Least squares in registers: the rows that a lane holds at a time.
  int threads = 128;   ///< In a block.
  int min_blocks = 1;  ///< On a multiprocessor; caps the registers.
  /// Solves a real SPD system with its unknowns in reverse order. That turns the lower triangle of
  /// a row-major matrix into the lower triangle of a column-major one.
  bool mirrored = false;
  bool prefetches = false;  ///< For `solve` and `solve_spd`, without condition estimates.

  bool operator==(const plan&) const = default;
};

inline constexpr int multiprocessor_registers = 65536;

/// The most right-hand sides that a kernel in registers takes at once.
inline constexpr index_t register_chunk_width = 8;

bool is_col_major(const job& work);

/// About how many registers a plan's tiles take in each lane.
int tile_registers(const job& work, const plan& p);

/// The tuned plan if one applies, else a default; nothing when the job does not fit in registers.
std::optional<plan> register_plan(const job& work, int architecture);

/// Every mesh and block height that could hold the job, for the tuner to try.
std::vector<plan> candidate_plans(const job& work);

struct workspace_plan {
  plan shape;
  index_t group_bytes;
  bool shared;  ///< Else in global memory.
};

workspace_plan plan_in_workspace(const job& work, const device_limits& device);

}  // namespace shoal::detail::cuda
