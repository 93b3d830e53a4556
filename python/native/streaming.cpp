#include "streaming.hpp"

#include <algorithm>
#include <exception>
#include <string>
#include <utility>

#include "batch/in_tiles.hpp"
#include "device_scope.hpp"

namespace shoal::python {
namespace {

namespace nb = nanobind;
using detail::any_batch;
using out_of_core::budget_too_small;

/// A batch and its operands, with the axes in an order of our choosing.
struct arrangement {
  std::vector<std::int64_t> batch;
  std::vector<stack> operands;

  runs split() const { return {batch, operands}; }
};

/// Each run starts the pipeline anew, and chunks are packed from any strides, so any axis may go
/// last.
arrangement with_fewest_runs(const arrangement& given) {
  arrangement best = given;
  for (std::size_t axis = 0; axis + 1 < given.batch.size(); ++axis) {
    arrangement other = given;
    std::swap(other.batch[axis], other.batch.back());
    for (stack& s : other.operands) std::swap(s.strides[axis], s.strides.back());
    if (other.split().size() < best.split().size()) best = std::move(other);
  }
  return best;
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  const auto type = [](const char* name) -> nb::object {
    return nb::module_::import_("shoal._streaming").attr(name);
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const budget_too_small& e) {
    const nb::object raised = type("BudgetTooSmallError")(e.what(), e.least_memory());
    PyErr_SetObject(raised.type().ptr(), raised.ptr());
  } catch (const out_of_core::cancelled&) {
    PyErr_SetString(type("CancelledError").ptr(), "progress returned False");
  }
}

}  // namespace

streaming::streaming(bool on_gpu, int ordinal, index_t memory, index_t tiled_bytes,
                     nb::callable progress, nb::callable scratch)
    : on_gpu_(on_gpu),
      ordinal_(on_gpu ? ordinal : -1),
      memory_(memory),
      tiled_bytes_(tiled_bytes),
      progress_(std::move(progress)),
      allocate_(std::move(scratch)) {}

void streaming::run(const std::function<void(const stage&)>& work) {
  const nb::gil_scoped_release unlocked;
  const device_scope scope(ordinal_, 0);
  try {
    work(stage(*this));
  } catch (const budget_too_small& e) {
    const index_t least = e.least_memory();
    const std::string cause = memory_ == 0 || memory_ >= least
                                  ? "too little of the GPU's memory is free"
                                  : "gpu_memory is " + std::to_string(memory_) + " bytes";
    throw budget_too_small(
        cause + "; expected at least " + std::to_string(least) + " bytes for these shapes", least);
  }
  if (done_ < 1 && !report(1)) throw out_of_core::cancelled();
}

void* streaming::scratch(index_t bytes) {
  const nb::gil_scoped_acquire locked;
  if (!scratch_.is_valid() || static_cast<index_t>(scratch_.nbytes()) < bytes) {
    scratch_ = nb::cast<output>(allocate_(bytes), false);
  }
  return scratch_.data();
}

bool streaming::report(double done) {
  done_ = std::clamp(done, done_, 1.0);
  const nb::gil_scoped_acquire locked;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
  return progress_(done_).ptr() != Py_False;
}

stage stage::part(double begin, double end, double whole) const {
  stage inner = *this;
  inner.start_ = start_ + length_ * begin / whole;
  inner.length_ = length_ * (end - begin) / whole;
  return inner;
}

out_of_core::options stage::options() const {
  return {owner_->on_gpu_ ? executor(gpu{}) : executor(cpu{}), owner_->memory_,
          [*this](double done) { return owner_->report(start_ + length_ * done); }};
}

void stage::stream(std::span<const detail::streamed> operands, const detail::chunk_body& body,
                   const tiled_body& tiled) const {
  const auto counted = [&](executor where, std::span<const any_batch> views) {
    body(where, views);
    ++owner_->chunks;
  };
  if (!tiled) return detail::stream_batch(options(), operands, counted);
  detail::in_tiles::or_in_chunks(options(), operands, counted, owner_->tiled_bytes_, [&] {
    std::vector<any_batch> views(operands.size());
    std::ranges::transform(operands, views.begin(), &detail::streamed::view);
    tiled(*this, views);
  });
}

out_of_core::options stage::in_tiles() const {
  ++owner_->tiled_calls;
  return options();
}

void stream_runs(streaming& pipeline, batch_shape batch, std::span<const stack> operands,
                 const detail::chunk_body& body, const tiled_body& tiled) {
  const arrangement arranged =
      with_fewest_runs({{batch.begin(), batch.end()}, {operands.begin(), operands.end()}});
  const runs split = arranged.split();
  pipeline.run([&](const stage& whole) {
    for (index_t i = 0; i < split.size(); ++i) {
      std::vector<detail::streamed> parts;
      parts.reserve(arranged.operands.size());
      for (const stack& s : arranged.operands) parts.push_back({split.part(s, i), s.use});
      whole.part(i, i + 1, split.size()).stream(parts, body, tiled);
    }
  });
}

void define_streaming(nb::module_& module) {
  nb::register_exception_translator(translate);
  nb::class_<streaming>(module, "Streaming")
      .def(nb::init<bool, int, index_t, index_t, nb::callable, nb::callable>())
      .def_ro("chunks", &streaming::chunks)
      .def_ro("tiled_calls", &streaming::tiled_calls);
}

}  // namespace shoal::python
