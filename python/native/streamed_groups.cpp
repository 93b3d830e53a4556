#include "streamed_groups.hpp"

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <stdexcept>
#include <vector>

#include "pieces.hpp"

namespace shoal::python {
namespace {

using detail::access;
using detail::any_batch;
using detail::streamed;

/// Some rows of a table as one matrix: where they lie if they are in order, else in a copy.
class table_piece {
 public:
  table_piece(const streamed& table, std::span<const index_t> order, index_t first, index_t rows)
      : table_(table), view_(table.view) {
    view_.rows = rows;
    if (order.empty()) {
      view_.data = entry_of(table.view, 0, first, 0);
      return;
    }
    order_ = order.subspan(first, rows);
    copy_.resize(rows * view_.cols * bytes_of(view_.type));
    view_ = {copy_.data(), view_.type, 1, rows, view_.cols, 0, view_.cols, 1};
    if (table.use != access::write) exchange(false);
  }

  streamed operand() const { return {view_, table_.use}; }
  void write_back() const {
    if (table_.use != access::read) exchange(true);
  }

 private:
  void exchange(bool to_table) const {
    const index_t run = table_.view.col_stride == 1 ? view_.cols : 1;
    for (index_t i = 0; i < std::ssize(order_); ++i) {
      for (index_t j = 0; j < view_.cols; j += run) {
        void* theirs = entry_of(table_.view, 0, order_[i], j);
        void* ours = entry_of(view_, 0, i, j);
        std::memcpy(to_table ? theirs : ours, to_table ? ours : theirs, run * bytes_of(view_.type));
      }
    }
  }

  streamed table_;
  any_batch view_;
  std::span<const index_t> order_;
  std::vector<std::byte> copy_;
};

void check(const grouped_operands& all) {
  const index_t rows = all.by_row[0].view.rows;
  const auto is_row = [rows](index_t i) { return 0 <= i && i < rows; };
  const auto has_the_rows = [rows](const streamed& s) { return s.view.rows == rows; };
  const auto is_packed = [&](const streamed& s) {
    return s.view.count + 1 == std::ssize(all.offsets) &&
           (s.view.count < 2 || s.view.batch_stride == s.view.rows * s.view.cols);
  };
  if (all.offsets.front() < 0 || !std::is_sorted(all.offsets.begin(), all.offsets.end()) ||
      all.offsets.back() > (all.order.empty() ? rows : std::ssize(all.order)) ||
      !std::all_of(all.order.begin(), all.order.end(), is_row) ||
      !std::all_of(all.by_row.begin(), all.by_row.end(), has_the_rows) ||
      !std::all_of(all.by_group.begin(), all.by_group.end(), is_packed)) {
    throw std::invalid_argument("the groups do not match the table, or their results");
  }
}

/// Groups `first` up to `last` go through the pipeline as one problem.
void stream_piece(const stage& share, const grouped_operands& all, index_t first, index_t last,
                  const groups_body& body) {
  const index_t start = all.offsets[first];
  std::vector<index_t> offsets(all.offsets.begin() + first, all.offsets.begin() + last + 1);
  for (index_t& offset : offsets) offset -= start;

  std::vector<table_piece> pieces;
  std::vector<any_batch> by_group;
  std::vector<streamed> operands;
  pieces.reserve(all.by_row.size());
  for (const streamed& table : all.by_row) {
    operands.push_back(pieces.emplace_back(table, all.order, start, offsets.back()).operand());
  }
  for (const auto& [view, use] : all.by_group) {
    const any_batch& part = by_group.emplace_back(problems_of(view, first, last - first));
    operands.push_back({one_vector(part), use});
  }
  operands.push_back(
      {one_vector(offsets.data(), detail::scalar_type::i64, std::ssize(offsets)), access::read});

  share.stream(operands, [&](executor where, std::span<const any_batch> chunk) {
    for (std::size_t i = 0; i < by_group.size(); ++i) {
      by_group[i].data = chunk[pieces.size() + i].data;
    }
    body(where, chunk.first(pieces.size()), by_group,
         {static_cast<const index_t*>(chunk.back().data), offsets.size()});
  });
  for (const table_piece& piece : pieces) piece.write_back();
}

}  // namespace

void stream_groups(streaming& pipeline, const grouped_operands& all, const groups_body& body) {
  pipeline.run([&](const stage& whole) {
    check(all);
    index_t row_bytes = 1;
    for (const auto& [view, use] : all.by_row) row_bytes += view.cols * bytes_of(view.type);
    stream_pieces(whole, all.offsets, row_bytes, [&](const stage& share, auto first, auto last) {
      stream_piece(share, all, first, last, body);
    });
  });
}

}  // namespace shoal::python
