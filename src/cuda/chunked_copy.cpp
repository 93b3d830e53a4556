// Each chunk crosses the bus as one copy, to or from a small device buffer. A kernel moves it
// between that buffer and its place in the device's array while other chunks cross.
#include "cuda/chunked_copy.hpp"

#include <algorithm>
#include <array>

#include "cpu/threads.hpp"
#include "cuda/backend.hpp"
#include "cuda/scratch.hpp"
#include "cuda/side_stream.hpp"
#include "cuda/staging.hpp"
#include "cuda/stream_handles.hpp"

namespace shoal::detail::cuda {
namespace {

using streaming::chunk;
using streaming::chunk_plan;

constexpr index_t mebibyte = index_t{1} << 20;
/// So many fill pinned memory about as fast as the bus empties it.
constexpr int most_filling_threads = 12;
/// Each copy costs a few microseconds beside its bytes.
constexpr index_t most_pinned_chunk_bytes = 32 * mebibyte;

/// Lines shorter than this cross faster once threads have packed them.
constexpr index_t least_line_bytes = 1024;

// These take a side of a chunk, whose rows are its lines.

index_t line_bytes(const any_batch& v) { return v.cols * bytes_of(v.type); }
index_t pitch_bytes(const any_batch& v) { return v.row_stride * bytes_of(v.type); }

/// Whether the copy engine can take it line by line, over the gaps.
bool has_long_lines(const any_batch& v) {
  return v.count == 1 && v.col_stride == 1 && line_bytes(v) >= least_line_bytes &&
         v.row_stride >= v.cols &&
         pitch_bytes(v) <= device_attribute(CU_DEVICE_ATTRIBUTE_MAX_PITCH);
}

/// Each side is packed or has long lines.
void queue_copy(CUstream on, const any_batch& from, const any_batch& to) {
  if (from.rows == 1 || (from.row_stride == from.cols && to.row_stride == to.cols)) {
    return driver().copy(address_of(to.data), address_of(from.data),
                         from.count * from.rows * line_bytes(from), on);
  }
  CUDA_MEMCPY2D lines{};
  lines.srcMemoryType = lines.dstMemoryType = CU_MEMORYTYPE_UNIFIED;
  lines.srcDevice = address_of(from.data);
  lines.srcPitch = pitch_bytes(from);
  lines.dstDevice = address_of(to.data);
  lines.dstPitch = pitch_bytes(to);
  lines.WidthInBytes = line_bytes(from);
  lines.Height = from.rows;
  driver().copy_lines(&lines, on);
}

bool is_pinned(const void* data, index_t bytes) {
  const auto holds_pinned = [&](index_t byte) {
    unsigned type = 0;
    return driver().pointer_attribute.call(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                           address_of(data) + byte) == CUDA_SUCCESS &&
           type == CU_MEMORYTYPE_HOST;
  };
  return holds_pinned(0) && holds_pinned(bytes - 1);
}

class chunked_copy {
 public:
  chunked_copy(executor where, const streaming::copy_job& work)
      : work_(work),
        up_(work.way == transfer::upload),
        stream_(where.device().stream),
        scope_(where.device()),
        pinned_(work, 4 * mebibyte, most_pinned_chunk_bytes),
        pageable_(work, mebibyte, staging_buffer::bytes) {}

  /// A null pointer does not tell which kind of host memory will come.
  void prepare_kernels() const {
    if (pinned_.device_is_packed()) return;
    for (const chunk_plan* plan : {&pinned_, &pageable_}) {
      for (index_t c = 0; c < plan->size(); ++c) {
        rearrange(prepare(gpu{stream_}), (*plan)[c], nullptr);
      }
    }
  }

  void run() const {
    const bool captured = is_capturing({stream_});
    const chunk all = pinned_.whole();
    if (pinned_.host_is_packed() && is_pinned(all.host.data, all.bytes())) {
      return queue_pinned(captured);
    }
    if (captured) {
      throw error("shoal::" + std::string(work_.routine) + ": " + std::string(work_.host_label) +
                  " is pageable or has gaps; expected pinned, packed memory while the stream is "
                  "being captured");
    }
    const index_t span = (all.host.rows - 1) * pitch_bytes(all.host) + line_bytes(all.host);
    if (!has_long_lines(all.host) || !is_pinned(all.host.data, span)) return run_through_staging();
    // Callers may count on a copy with gaps being over, whatever the length of its lines.
    queue_pinned(false);
    driver().stream_synchronize(stream_);
  }

 private:
  void queue_pinned(bool captured) const {
    const chunk all = pinned_.whole();
    if (pinned_.device_is_packed() || (has_long_lines(all.host) && has_long_lines(all.device))) {
      return cross(stream_, all.host, all.device);
    }
    // A second stream would stay in the capture after this call.
    captured || pinned_.size() == 1 ? queue_in_turn() : queue_overlapped();
  }

  void cross(CUstream on, const any_batch& host, const any_batch& device) const {
    up_ ? queue_copy(on, host, device) : queue_copy(on, device, host);
  }

  void rearrange(executor on, const chunk& part, void* buffer) const {
    const any_batch packed = part.packed_at(buffer);
    const auto job = staged::copy_job(up_ ? packed : part.device, up_ ? part.device : packed, true);
    run_steps(on, [&](staged::runner& engine) { staged::run(engine, job); });
  }

  /// Both stages on one stream.
  void pass(CUstream on, const chunk& part, const any_batch& host, void* buffer) const {
    if (!up_) rearrange(gpu{on}, part, buffer);
    cross(on, host, part.packed_at(buffer));
    if (up_) rearrange(gpu{on}, part, buffer);
  }

  void queue_in_turn() const {
    const auto buffer = allocate_scratch(scope_, {stream_}, pinned_.buffer_bytes());
    for (index_t c = 0; c < pinned_.size(); ++c) {
      const chunk part = pinned_[c];
      pass(stream_, part, part.host, buffer.get());
    }
  }

  /// The copies go on the caller's stream, and the kernels on a second.
  void queue_overlapped() const {
    const relaxed_capture relaxed;
    const auto buffers = allocate_scratch(scope_, {stream_}, 2 * pinned_.buffer_bytes());
    const auto side = side_stream(scope_, {stream_});
    const own_event meeting;
    const auto order = [&](CUstream first, CUstream second) {
      meeting.record(first);
      meeting.hold_up(second);
    };
    const std::array<own_event, 2> emptied;
    CUstream filler = up_ ? stream_ : side->get();
    CUstream emptier = up_ ? side->get() : stream_;
    order(stream_, side->get());
    try {
      for (index_t c = 0; c < pinned_.size(); ++c) {
        const chunk part = pinned_[c];
        void* const buffer =
            static_cast<std::byte*>(buffers.get()) + c % 2 * pinned_.buffer_bytes();
        const auto stage = [&](bool crosses) {
          crosses ? cross(stream_, part.host, part.packed_at(buffer))
                  : rearrange(gpu{side->get()}, part, buffer);
        };
        emptied.at(c % 2).hold_up(filler);
        stage(up_);
        order(filler, emptier);
        stage(!up_);
        emptied.at(c % 2).record(emptier);
      }
    } catch (...) {
      // The buffers are freed in the order of the caller's stream.
      order(side->get(), stream_);
      throw;
    }
    order(side->get(), stream_);
  }

  /// Each thread takes whole chunks through buffers and a stream of its own, so that while one
  /// waits for the bus the others fill or empty theirs.
  void run_through_staging() const {
    const relaxed_capture relaxed;
    const chunk_plan& plan = pageable_;
    const int threads = static_cast<int>(
        std::min<index_t>(plan.size(), std::min(host::max_threads(), most_filling_threads)));
    const bool direct = plan.device_is_packed();
    const auto buffers =
        allocate_scratch(scope_, {stream_}, direct ? 0 : threads * plan.buffer_bytes());
    driver().stream_synchronize(stream_);
    host::for_each_range(plan.size(), threads, [&](int thread, index_t first, index_t last) {
      const context_scope scope(scope_.get());
      const relaxed_capture relaxed_here;
      const staging_buffer staging(scope);
      for (index_t c = first; c < last; ++c) {
        const chunk part = plan[c];
        const any_batch packed = part.packed_at(staging.data());
        if (up_) part.gather(staging.data());
        if (direct) {
          cross(staging.stream(), packed, part.device);
        } else {
          pass(staging.stream(), part, packed,
               static_cast<std::byte*>(buffers.get()) + thread * plan.buffer_bytes());
        }
        staging.wait();
        if (!up_) part.scatter(staging.data());
      }
    });
  }

  const streaming::copy_job& work_;
  bool up_;
  CUstream stream_;
  context_scope scope_;
  chunk_plan pinned_, pageable_;
};

}  // namespace

void copy_in_chunks(executor where, const streaming::copy_job& work) {
  const chunked_copy whole(where, work);
  where.prepares_only() ? whole.prepare_kernels() : whole.run();
}

index_t most_copy_workspace(index_t bytes) {
  // Buffers are aligned, and the last chunk along an axis may be nearly empty.
  static_assert(most_filling_threads * staging_buffer::bytes <= 2 * most_pinned_chunk_bytes);
  return std::min(2 * bytes + most_filling_threads * 256, 2 * most_pinned_chunk_bytes);
}

}  // namespace shoal::detail::cuda
