#include "cuda/plan.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "cuda/tuning.hpp"
#include "shoal/ops/ring_tournament.hpp"

namespace shoal::detail::cuda {
namespace {

/// Of a lane's 255 registers, the rest go to addresses, indices and values in flight.
constexpr int most_tile_registers = 200;

struct mesh_size {
  int height, width;
  int registers = most_tile_registers;  ///< Past this many in tiles, the next mesh is faster.
  index_t rows = unbounded;             ///< And past this many rows.
};

// The defaults, in order of preference. Fewer lanes exchange less, and a single column of lanes
// exchanges least; but one or two lanes read memory in pieces too small for large problems.
constexpr std::array<mesh_size, 9> triangle_meshes{
    {{1, 1, 32}, {2, 1, 48}, {4, 1}, {8, 1}, {8, 2}, {8, 4}, {16, 4}, {16, 8}, {16, 16}}};
constexpr std::array<mesh_size, 11> whole_matrix_meshes{{{1, 1, 32},
                                                         {2, 1, 48},
                                                         {4, 1, 128},
                                                         {8, 1, 128},
                                                         {16, 1, 128},
                                                         {32, 1},
                                                         {8, 4},
                                                         {32, 2},
                                                         {16, 4},
                                                         {16, 8},
                                                         {32, 8}}};

// Each row that a lane holds costs a select for every column, to pick out the pivot's row.
constexpr std::array<mesh_size, 10> pivoting_meshes{{{1, 1, 110, 6},
                                                     {2, 1, 96, 8},
                                                     {4, 1, 160, 16},
                                                     {8, 1, 170, 24},
                                                     {16, 1, 150, 32},
                                                     {32, 1},
                                                     {32, 2},
                                                     {32, 4},
                                                     {16, 8, 232, 80},
                                                     {32, 8}}};

/// Loops over column slots are unrolled, so code and compile time grow as the cube of their number.
constexpr index_t most_col_slots = 40;
/// The same for a whole Householder factorisation, which sums across lanes for each pair of slots.
constexpr index_t most_summed_bytes = 1200;
/// Nothing larger fits in registers; this also keeps the estimates from overflowing.
constexpr index_t largest_held_side = 4096;

/// As many blocks as leave each lane the registers for its tiles and some to spare.
int default_min_blocks(const job& work, const plan& p) {
  // Left alone, the assembler spends all 255 registers on reordering, and few warps are resident.
  const int wanted = tile_registers(work, p) * 9 / 8 +
                     (work.is_square() && !work.factors_by_lu() && !work.is_indefinite() ? 28 : 40);
  return std::clamp(multiprocessor_registers / (p.threads * wanted), 1, 1024 / p.threads);
}

plan plan_on(const job& work, mesh_size mesh, int row_slots) {
  const int lanes = mesh.height * mesh.width;
  plan p{.lanes = lanes, .height = mesh.height, .row_slots = row_slots};
  p.threads = std::max(lanes, 64);
  p.min_blocks = default_min_blocks(work, p);
  return p;
}

bool fits(const job& work, const plan& p, int registers) {
  const int width = p.lanes / p.height;
  const index_t step_slots = ceil_div(std::min(work.args.m, work.args.n), width);
  const index_t col_slots = work.is_qr() ? ceil_div(work.args.n, width) : step_slots;
  const bool whole_matrix = !work.is_square() && !work.is_tall_lstsq();
  return col_slots <= most_col_slots && tile_registers(work, p) <= registers &&
         (!whole_matrix || step_slots * col_slots * bytes_of(work.type) <= most_summed_bytes);
}

/// Whether LU unrolls to so many multiply-adds that the next mesh both runs and compiles faster, by
/// timings on Hopper. Meshes wider than 2 have not been timed that way.
bool unrolls_too_far(const job& work, mesh_size mesh) {
  if (!work.factors_by_lu() || mesh.width > 2) return false;
  const index_t steps = ceil_div(work.args.n, mesh.width);
  const scalar_type real = real_type(work.type);
  // A condition estimate has four substitutions, with a select beside each multiply-add. Complex
  // ones would compile faster on the next mesh too, but run up to 60% slower there.
  const bool estimates = work.what == routine::solve && work.args.estimates && work.type == real;
  const index_t sides =
      ceil_div(std::min(work.args.k, register_chunk_width), mesh.width) + (estimates ? 8 : 0);
  const index_t updates = ceil_div(work.args.m, mesh.height) * (steps * steps / 2 + steps * sides);
  return updates * (work.type == real ? 1 : 4) > (real == scalar_type::f32 ? 3000 : 1800);
}

/// A thread for the smallest problems. Others get a team for each pair of columns, and more lanes
/// in a team while its columns are long.
std::optional<plan> tournament_plan(const job& work) {
  const int teams = work.args.n <= 4 ? 1 : ring_teams(warp_size, work.args.n);
  for (int lanes = teams; lanes <= warp_size; lanes *= 2) {
    const plan p = plan_on(work, {lanes, 1}, 0);
    const int most = lanes == 1 ? 72 : lanes < warp_size ? 136 : most_tile_registers;
    if (tile_registers(work, p) <= most) return p;
  }
  return std::nullopt;
}

/// `most_slots` limits the rows that a lane holds at a time in least squares.
std::optional<plan> default_plan(const job& work, int most_slots) {
  std::span<const mesh_size> meshes = whole_matrix_meshes;
  if ((work.is_square() && !work.is_indefinite()) || work.is_tall_lstsq()) meshes = triangle_meshes;
  if (work.factors_by_lu()) meshes = pivoting_meshes;
  for (const mesh_size mesh : meshes) {
    if (work.args.m > mesh.rows || unrolls_too_far(work, mesh)) continue;
    int slots = 0;
    if (work.is_tall_lstsq()) {
      const index_t needed = ceil_div(work.args.m, mesh.height);
      // Fewer than 4 lanes read little of each line; that pays only if one block takes all rows.
      if (mesh.height < 4 && needed > most_slots) continue;
      slots = needed > 4 ? most_slots : 4;
    }
    if (const plan p = plan_on(work, mesh, slots); fits(work, p, mesh.registers)) return p;
  }
  return std::nullopt;
}

/// Only latency counts for a lone problem, and one thread waits for no shuffles. LU gains nothing,
/// because there a thread must pick each pivot's row out of its registers.
bool is_quickest_in_one_thread(const job& work) {
  return work.what == routine::solve_spd && work.args.problems == 1 && work.args.n <= 8 &&
         work.args.k == 1 && work.type == real_type(work.type);
}

bool can_mirror(const job& work) {
  return work.what == routine::solve_spd && work.type == real_type(work.type);
}

}  // namespace

bool is_col_major(const job& work) {
  return std::abs(work.args.a.row_stride) < std::abs(work.args.a.col_stride);
}

int tile_registers(const job& work, const plan& p) {
  const int width = p.lanes / p.height;
  const auto down = [&](index_t rows) { return ceil_div(rows, p.height); };
  const auto across = [&](index_t cols) { return ceil_div(cols, width); };
  const auto triangle = [&](index_t order) {
    index_t slots = 0;
    for (index_t c = 0; c < across(order); ++c) slots += down(order) - c * width / p.height;
    return slots;
  };
  const index_t m = work.args.m;
  const index_t n = work.args.n;
  const index_t sides = across(std::min(work.args.k, register_chunk_width));

  index_t slots = 0;
  index_t integers = 0;
  if (work.is_spectral()) {
    const int teams = ring_teams(p.lanes, n);
    const index_t columns = teams == 1 ? n : 2 * ceil_div(n, 2 * teams);
    slots = columns * (ceil_div(m, p.lanes / teams) + ceil_div(n, p.lanes / teams));
  } else if (work.is_indefinite()) {
    slots = down(n) * (across(n) + sides + (work.args.estimates ? 6 : 4));
    integers = down(n);
  } else if (work.is_square()) {
    const bool whole = work.factors_by_lu() || work.what == routine::lu_solve;
    slots = (whole ? down(n) * across(n) : triangle(n)) +
            down(n) * (sides + (work.args.estimates ? 4 : 1));
    if (work.factors_by_lu()) integers = 2 * down(n);
  } else if (work.is_qr()) {
    slots = down(m) * (across(n) + across(std::min(m, n)) + 1) + 2 * down(std::min(m, n));
    if (work.what == routine::pivoted_qr) integers = 2 * across(n);
  } else if (work.is_tall_lstsq()) {
    const index_t factor = triangle(n) + (down(n) + 2) * sides;
    slots = factor + p.row_slots * (across(n) + sides + 1);
    if (work.is_long()) slots = 2 * factor + std::max(slots, 2 * down(n) * (across(n) + sides + 1));
  } else {
    slots = down(n) * (across(m) + sides + 1) + down(m) * (2 * across(m) + 3 * sides + 4);
  }
  return static_cast<int>(slots * bytes_of(work.type) / 4 + integers);
}

std::optional<plan> register_plan(const job& work, int architecture) {
  const index_t held = work.is_tall_lstsq() ? work.args.n : std::max(work.args.m, work.args.n);
  if (work.args.m == 0 || work.args.n == 0 || held > largest_held_side) return std::nullopt;

  if (work.is_spectral()) return tournament_plan(work);
  if (is_quickest_in_one_thread(work)) return plan{.lanes = 1, .height = 1, .threads = warp_size};

  const tuning_row* tuned = nearest_tuning_row(work, architecture);
  std::optional<plan> p;
  if (tuned != nullptr && fits(work, tuned->best, most_tile_registers)) {
    p = tuned->best;
    if (work.args.n == tuned->n && work.args.k <= 1 && !work.args.estimates) return p;
    p->min_blocks = default_min_blocks(work, *p);
    p->prefetches = false;
  }
  if (!p) p = default_plan(work, 8);
  if (!p) p = default_plan(work, 4);
  if (p) p->mirrored = can_mirror(work) && !is_col_major(work) && p->lanes > 1;
  return p;
}

std::vector<plan> candidate_plans(const job& work) {
  std::vector<plan> plans;
  const auto offer = [&](plan p) {
    // A group so large that each lane holds next to nothing cannot win.
    const bool busy = p.lanes <= 2 || tile_registers(work, p) >= 20;
    // Nor can LU with many rows in a lane, and it is slow to compile.
    if (work.factors_by_lu() && work.args.m > 6 * p.height) return;
    if (!busy || !fits(work, p, most_tile_registers)) return;
    plans.push_back(p);
    p.mirrored = true;
    if (can_mirror(work) && !is_col_major(work)) plans.push_back(p);
  };
  for (int height = 1; height <= warp_size; height *= 2) {
    for (int width = 1; width <= height && height * width <= 256; width *= 2) {
      if (!work.is_tall_lstsq()) {
        offer(plan_on(work, {height, width}, 0));
        continue;
      }
      for (int slots = 4; slots <= 32 && slots * height < 2 * work.args.m; slots *= 2) {
        if (height * width <= warp_size) offer(plan_on(work, {height, width}, slots));
      }
    }
  }
  return plans;
}

workspace_plan plan_in_workspace(const job& work, const device_limits& device) {
  const index_t order = std::min(work.args.m, work.args.n);
  const index_t held = work.is_tall_lstsq() ? order : work.is_qr() ? work.args.m : work.args.n;
  int lanes = 4;
  while (lanes < warp_size && (lanes < held || 256 * lanes < work.args.m)) lanes *= 2;
  // A problem's last chunk may be narrower than the others, and a warp's groups must loop alike.
  if (work.args.chunks > 1) lanes = warp_size;
  if (order > 48) lanes = 256;
  int height = work.is_square() ? square_mesh_height(lanes) : tall_mesh_height(lanes);
  if (work.factors_by_lu()) height = pivoting_mesh_height(lanes);
  if (work.is_spectral()) {
    // A team of 8 for each pair of columns.
    for (lanes = warp_size; lanes < 4 * order && lanes < 512;) lanes *= 2;
    height = warp_size;
  }

  // An odd multiple of a group's access keeps the groups of a warp in different banks.
  const index_t access = std::max(lanes * bytes_of(work.type), workspace_alignment);
  const index_t bytes =
      (ceil_div(workspace_bytes(work, {lanes, height, bytes_of(work.type)}), access) | 1) * access;
  const int threads = std::max(lanes, warp_size);
  const index_t block_bytes = bytes * (threads / lanes);
  if (block_bytes > max_workspace_bytes) {
    work.refuse_size("a shape that needs at most 4 GiB of workspace on the GPU");
  }
  return {{.lanes = lanes, .height = height, .threads = threads},
          bytes,
          block_bytes <= device.shared_room()};
}

}  // namespace shoal::detail::cuda
