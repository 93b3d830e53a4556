#include "cuda/kernel_spec.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdlib>

#include "shoal/core/transfer.hpp"

namespace shoal::detail::cuda {
namespace {

using kind = extent_spec::kind;

extent_spec exactly(index_t value) { return {kind::fixed, value}; }

/// Rows of a tall problem stay a run-time value, so that a program meets few kernels.
extent_spec streamed_rows(const job& work) {
  const bool bounded = real_type(work.type) == scalar_type::f32 && !work.is_long();
  return bounded ? extent_spec{kind::at_most, float_segment_rows} : extent_spec{};
}

/// The class of a layout: which axis has unit stride, whether the other is packed against it, and
/// how the lines are aligned.
layout_spec classify(const operand& o, extent_spec rows, extent_spec cols, index_t element_bytes) {
  const auto is_one = [](extent_spec size) { return size == exactly(1); };
  const auto known = [&](index_t stride, extent_spec size, index_t other, extent_spec other_size) {
    if (is_one(size)) return exactly(0);
    const bool packed = other_size.known == kind::fixed && std::abs(stride) == other_size.value &&
                        std::abs(other) == 1;
    return std::abs(stride) == 1 || packed ? exactly(stride) : extent_spec{};
  };
  layout_spec layout{known(o.row_stride, rows, o.col_stride, cols),
                     known(o.col_stride, cols, o.row_stride, rows)};

  // Wide accesses run along a contiguous axis of fixed length; a complex number alone is one too.
  const bool along_row = layout.col_stride == exactly(1) && cols.known == kind::fixed;
  const bool along_col = !along_row && layout.row_stride == exactly(1) && rows.known == kind::fixed;
  auto bits =
      reinterpret_cast<std::uintptr_t>(o.data) | (o.batch_stride * element_bytes) | widest_access;
  if (!along_col && !is_one(rows)) bits |= o.row_stride * element_bytes;
  if (!along_row && !is_one(cols)) bits |= o.col_stride * element_bytes;
  if (!along_row && !along_col) bits |= element_bytes;
  layout.alignment = 1 << std::countr_zero(bits);
  return layout;
}

std::string_view kernel_name(const job& work, bool in_registers) {
  if (work.is_tall_lstsq()) return in_registers ? "try_lstsq" : "tall_lstsq";
  if (work.what == routine::lstsq) return "wide_lstsq";
  if (work.what == routine::solve_lower) return "solve_lower";
  return work.what == routine::solve_upper ? "solve_upper" : name(work.what);
}

std::string_view header_of(const job& work) {
  if (work.is_spectral()) return "kernels/spectral";
  if (work.is_indefinite() || work.changes_factor() || work.what == routine::det)
    return "kernels/toolbox";
  return work.is_square() ? "kernels/square" : "kernels/orthogonal";
}

std::string_view form_of(const job& work, const plan& p) {
  if (work.args.estimates && work.what != routine::det) return "::estimating";
  return p.prefetches ? "::prefetching" : "";
}

/// Whether a batch fills its memory without a gap, from its first entry on.
bool is_packed(const operand& o, matrix_size size) {
  const auto in_order = [](index_t near, index_t length, index_t far, index_t lines) {
    return (length == 1 || near == 1) && (lines == 1 || far == length);
  };
  return o.batch_stride == size.rows * size.cols &&
         (size.rows == 0 || in_order(o.row_stride, size.rows, o.col_stride, size.cols) ||
          in_order(o.col_stride, size.cols, o.row_stride, size.rows));
}

bool gains_from_buffer(const job& work, const plan& p) {
  return work.is_spectral() && p.lanes == 1 && is_packed(work.args.x, work.x_size()) &&
         is_packed(work.args.y, work.y_size()) && is_packed(work.args.values, {work.args.n, 1});
}

std::string text(extent_spec e) {
  if (e.known == kind::run_time) return "index_t";
  const std::string value = std::to_string(e.value);
  return (e.known == kind::fixed ? "fixed<" : "at_most<") + value + ">";
}

std::string text(const layout_spec& layout) {
  return "operand_layout<" + text(layout.row_stride) + ", " + text(layout.col_stride) + ", " +
         std::to_string(layout.alignment) + ">";
}

std::string group_text(int lanes) {
  if (lanes == 1) return "thread()";
  if (lanes <= warp_size) return "lanes<" + std::to_string(lanes) + ">()";
  return "block<" + std::to_string(lanes) + ">(scratch)";
}

}  // namespace

std::string kernel_spec::entry_name() const { return "shoal_" + std::string(kernel); }

std::string kernel_spec::source() const {
  std::string parameters = "const __grid_constant__ arguments args";
  if (how == driver::merge) parameters += ", status* statuses";
  if (how == driver::step) {
    std::string given;
    for (const extent_spec size : sizes) {
      if (size.known == kind::fixed)
        given += (given.empty() ? "<" : ", ") + std::to_string(size.value);
    }
    parameters = "const __grid_constant__ " + std::string(kernel) + given +
                 (given.empty() ? "" : ">") + " args, const step_launch launch";
  }
  std::string out = stays_rolled ? "#define SHOAL_STAYS_ROLLED\n" : "";
  out += "#include \"shoal/kernels/drivers.hpp\"\n#include \"shoal/" + std::string(header) +
         ".hpp\"\n";
  out += "using namespace shoal;\nusing namespace shoal::detail;\n";
  out += "extern \"C\" __global__ void __launch_bounds__(" + std::to_string(threads) + ", " +
         std::to_string(min_blocks) + ")\n" + entry_name() + "(" + parameters + ") {\n";
  if (lanes > warp_size) out += "  __shared__ block_scratch scratch;\n";
  if (how == driver::workspace || how == driver::step)
    out += "  extern __shared__ __align__(16) unsigned char memory[];\n";

  const std::string scalar(name(type));
  const std::string operands = "(" + group_text(lanes) + ", args";
  if (how == driver::merge)
    return out + "  merge_all_chunks<" + scalar + ">" + operands + ", statuses);\n}\n";
  if (how == driver::step)
    return out + "  run_step<" + scalar + ">" + operands + ", launch, memory);\n}\n";

  out += "  using problem = shape<" + scalar;
  for (const extent_spec size : sizes) out += ", " + text(size);
  for (const layout_spec& layout : layouts) out += ",\n      " + text(layout);
  out += ">;\n";
  if (how == driver::buffered) {
    const index_t entries = (sizes[0].value + sizes[1].value + 1) * sizes[1].value;
    return out + "  __shared__ __align__(16) " + scalar + " buffer[" +
           std::to_string(threads * entries) + "];\n  run_buffered<" + std::string(kernel) +
           "_kernel, problem, " + std::to_string(threads) + ">(args, buffer);\n}\n";
  }
  const std::string call = "<" + std::string(kernel) + "_kernel" + std::string(form) +
                           ", problem, " + std::to_string(height) + ">" + operands;
  if (how == driver::registers) return out + "  run_in_registers" + call + ");\n}\n";
  return out + "  run_in_workspace" + call + ", memory);\n}\n";
}

kernel_spec register_kernel(const job& work, const plan& p) {
  const arguments& args = work.args;
  extent_spec m = exactly(args.m);
  extent_spec n = exactly(args.n);
  const extent_spec k =
      args.chunks > 1 ? extent_spec{kind::at_most, args.chunk_width} : exactly(args.k);
  const extent_spec block = exactly(index_t{p.row_slots} * p.height);
  extent_spec shorter = exactly(std::min(args.m, args.n));
  if (work.is_tall_lstsq()) m = streamed_rows(work);
  if (work.is_qr() && args.m > args.n && p.height > 1) {
    m = {kind::at_most, round_up(args.m, p.height)};
    shorter.known = kind::at_most;
  }

  const index_t bytes = bytes_of(work.type);
  std::array<layout_spec, 4> layouts{classify(args.a, m, n, bytes)};
  if (work.what == routine::cholesky || work.what == routine::lu_factor || work.changes_factor()) {
    layouts[2] = classify(args.x, n, n, bytes);
  } else if (work.is_qr() || work.is_spectral()) {
    layouts[2] = classify(args.x, m, shorter, bytes);
    layouts[3] = classify(args.y, shorter, n, bytes);
  } else if (work.what != routine::det) {
    layouts[1] = classify(args.b, m, k, bytes);
    layouts[2] = classify(args.x, n, k, bytes);
  }
  if (work.is_tall_lstsq() && layouts[0].row_stride == exactly(1)) {
    // Whole blocks are read in wide words if their columns allow it.
    const auto widen = [&](layout_spec& layout, const operand& o, extent_spec cols) {
      if (o.row_stride == 1 && classify(o, block, cols, bytes).alignment == widest_access)
        layout.alignment = widest_access;
    };
    widen(layouts[0], args.a, n);
    widen(layouts[1], args.b, k);
  }
  return {
      gains_from_buffer(work, p) ? kernel_spec::driver::buffered : kernel_spec::driver::registers,
      kernel_name(work, true),
      work.type,
      p.lanes,
      p.height,
      p.threads,
      p.min_blocks,
      {m, n, k, block},
      layouts,
      form_of(work, p),
      header_of(work)};
}

kernel_spec workspace_kernel(const job& work, const plan& p) {
  // Its loops are short, and unrolled it would take longer to compile than the kernel before it.
  const bool is_small_fit = work.is_tall_lstsq() && work.args.n <= 8 && work.args.m <= 64;
  return {.how = kernel_spec::driver::workspace,
          .kernel = kernel_name(work, false),
          .type = work.type,
          .lanes = p.lanes,
          .height = p.height,
          .threads = p.threads,
          .sizes = {work.is_tall_lstsq() ? streamed_rows(work) : extent_spec{}},
          .form = form_of(work, p),
          .header = header_of(work),
          .stays_rolled = is_small_fit};
}

kernel_spec merge_kernel(const job& work) {
  return {.how = kernel_spec::driver::merge,
          .kernel = "merge_chunks",
          .type = work.type,
          .lanes = 128,
          .threads = 128};
}

kernel_spec step_kernel(const staged::any_step& work) {
  kernel_spec spec{.how = kernel_spec::driver::step,
                   .kernel = work.name,
                   .type = work.type,
                   .lanes = work.lanes,
                   .threads = work.spans_grid ? 512 : std::max(work.lanes, 64),
                   .header = work.header};
  if (work.threads > 0) spec.threads = work.threads;
  if (work.most_registers > 0)
    spec.min_blocks = multiprocessor_registers / (spec.threads * work.most_registers);
  std::ranges::transform(work.sizes, spec.sizes.begin(), exactly);
  return spec;
}

void mirror(job& work) {
  const index_t last = work.args.n - 1;
  const auto reversed = [&](const operand& o, index_t steps, index_t row, index_t col) {
    // As an integer, because `prepare` may pass null.
    const auto address =
        reinterpret_cast<std::intptr_t>(o.data) + last * steps * bytes_of(work.type);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return operand{reinterpret_cast<void*>(address), o.batch_stride, row, col};
  };
  operand& a = work.args.a;
  a = reversed(a, a.row_stride + a.col_stride, -a.col_stride, -a.row_stride);
  for (operand* o : {&work.args.b, &work.args.x}) {
    *o = reversed(*o, o->row_stride, -o->row_stride, o->col_stride);
  }
}

}  // namespace shoal::detail::cuda
