#include "dispatch.hpp"

#include <vector>

#include "batch/in_tiles.hpp"
#include "outcome.hpp"

namespace shoal::c_api {
namespace {

/// For a call that only its arguments can fail.
void run_on_host(executor where, operands all, const batch_body& batched) {
  try {
    batched(where, all);
  } catch (const error& e) {
    throw coded_error(SHOAL_WRONG_ARGUMENT, e.what());
  }
}

void run_streamed(const out_of_core::options& how, operands all, const batch_body& batched,
                  const tiled_body& tiled) {
  std::vector<detail::streamed> given;
  for (const operand& each : all) {
    if (each.given) given.push_back({each.view, each.use});
  }
  const auto on_chunk = [&](executor where, std::span<const any_batch> chunks) {
    std::vector<operand> chunk(all.begin(), all.end());
    auto next = chunks.begin();
    for (operand& each : chunk) {
      if (each.given) each.view = *next++;
    }
    batched(where, chunk);
  };
  if (!tiled) return detail::stream_batch(how, given, on_chunk);
  detail::in_tiles::or_in_chunks(how, given, on_chunk, 0, [&] { tiled(how, all); });
}

}  // namespace

void dispatch(const arguments& call, const shoal_options* options,
              std::initializer_list<operand> all, const batch_body& batched,
              const tiled_body& tiled) {
  if (options == nullptr || options->where == SHOAL_CPU) return run_on_host(cpu{}, all, batched);
  if (options->where != SHOAL_DEVICE && !is_streamed(options)) {
    refuse(call.routine, "where", "is " + std::to_string(options->where), "a shoal_where");
  }
  if (is_streamed(options) && options->memory < 0) {
    refuse(call.routine, "memory", "is " + std::to_string(options->memory), "0 or more bytes");
  }
  // A dry run tells wrong arguments from failures of the GPU, and sees the batch before it is cut.
  run_on_host(prepare(cpu{}), all, batched);

  out_of_core::options how{.where = cpu{}, .memory = options->memory};
  if (options->where != SHOAL_STREAMED_ON_CPU) {
    require_gpu();
    how.where = gpu{static_cast<CUstream_st*>(options->stream)};
  }
  if (options->where == SHOAL_DEVICE) return batched(how.where, all);
  if (options->progress != nullptr) {
    how.progress = [options](double done) { return options->progress(done, options->user) == 0; };
  }
  run_streamed(how, all, batched, tiled);
}

}  // namespace shoal::c_api
