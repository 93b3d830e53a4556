#include "streamed_lists.hpp"

#include <algorithm>
#include <cstddef>
#include <stdexcept>

#include "pieces.hpp"
#include "streaming/arena.hpp"

namespace shoal::python {
namespace {

using detail::access;
using detail::any_batch;
using detail::streamed;
using detail::streaming::aligned;
using detail::streaming::copy_on_host;

index_t entries_of(const any_batch& m) { return m.rows * m.cols; }

/// A copy of some matrices, end to end and each by rows.
class packed_list {
 public:
  packed_list(const matrix_list& all, index_t first, index_t last, access use)
      : originals_(std::span(all).subspan(first, last - first)), type_(all[0].type), use_(use) {
    for (const any_batch& m : originals_) entries_ += entries_of(m);
    memory_.resize(entries_ * bytes_of(type_));
    if (use == access::read) exchange();
  }

  streamed operand() { return {one_vector(memory_.data(), type_, entries_), use_}; }

  /// The matrices, in a copy of the operand at `data`.
  matrix_list at(void* data) const {
    matrix_list placed;
    placed.reserve(originals_.size());
    auto* next = static_cast<std::byte*>(data);
    for (const any_batch& m : originals_) {
      placed.push_back({next, type_, 1, m.rows, m.cols, 0, m.cols, 1});
      next += entries_of(m) * bytes_of(type_);
    }
    return placed;
  }

  /// From the originals if they are read, else to them.
  void exchange() {
    const matrix_list copies = at(memory_.data());
    for (std::size_t p = 0; p < copies.size(); ++p) {
      if (entries_of(copies[p]) == 0) continue;
      use_ == access::read ? copy_on_host(originals_[p], copies[p])
                           : copy_on_host(copies[p], originals_[p]);
    }
  }

 private:
  std::span<const any_batch> originals_;
  detail::scalar_type type_;
  access use_;
  index_t entries_ = 0;
  std::vector<std::byte> memory_;
};

}  // namespace

void stream_lists(streaming& pipeline, const listed_operands& all,
                  const std::function<void(executor, const listed_operands&)>& body) {
  const index_t count = std::ssize(all.a);
  const auto is_whole = [count](const any_batch& v) {
    return v.count == count && (count == 1 || v.batch_stride == entries_of(v));
  };
  if (std::ssize(all.b) != count || std::ssize(all.x) != count ||
      !std::ranges::all_of(all.results, is_whole)) {
    throw std::invalid_argument("the lists do not match each other, or their results");
  }
  // Each problem weighs what it would take alone, which is never nothing.
  const auto room = [](const any_batch& m) { return aligned(entries_of(m) * bytes_of(m.type)); };
  std::vector<index_t> offsets(count + 1);
  for (index_t p = 0; p < count; ++p)
    offsets[p + 1] = offsets[p] + room(all.a[p]) + room(all.b[p]) + room(all.x[p]) + 1;

  const auto piece = [&](const stage& share, index_t first, index_t last) {
    packed_list a(all.a, first, last, access::read);
    packed_list b(all.b, first, last, access::read);
    packed_list x(all.x, first, last, access::write);
    std::vector<streamed> operands{a.operand(), b.operand(), x.operand()};
    for (const any_batch& v : all.results)
      operands.push_back({one_vector(problems_of(v, first, last - first)), access::write});
    share.stream(operands, [&](executor where, std::span<const any_batch> chunk) {
      listed_operands some{a.at(chunk[0].data), b.at(chunk[1].data), x.at(chunk[2].data),
                           all.results};
      for (std::size_t i = 0; i < some.results.size(); ++i) {
        some.results[i].data = chunk.subspan(3)[i].data;
        some.results[i].count = last - first;
      }
      body(where, some);
    });
    x.exchange();
  };
  pipeline.run([&](const stage& whole) { stream_pieces(whole, offsets, 1, piece); });
}

}  // namespace shoal::python
