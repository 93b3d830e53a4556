// QR with column pivoting (LAPACK: geqp3 and ungqr). Each step takes the column whose remainder is
// longest, so the diagonal of r does not grow in magnitude.
//
// As `qr`, and writes the permutation: column j of q r is column permutation(j) of a, counted from
// 0.
#pragma once

#include "shoal/core/ordering.hpp"
#include "shoal/ops/qr.hpp"

namespace shoal {
namespace detail {

/// Chooses and swaps columns for `run_qr`. Lengths are summed anew at each step: downdating them
/// would save no exchange between lanes, and loses digits.
template <class Mesh, class Cols>
class column_pivoting {
 public:
  template <class Space>
  SHOAL_FN column_pivoting(const Mesh& mesh, Cols cols, Space& space)
      : mesh_(mesh), cols_(cols), originals_(make_row<int>(mesh, cols, space)) {
    SHOAL_UNROLL
    for (int c = 0; c < slots(); ++c) originals_[c] = mesh.col(c);
  }

  /// Column slot c of a stands for itself times 2^exponents[c].
  template <class Tile, class Exponents, class Space>
  SHOAL_FN void operator()(const pivot& k, Tile& a, Exponents& exponents, Space space) {
    using T = typename Tile::value_type;
    const int chosen = longest(k, a, exponents);
    const int slot = chosen / Mesh::width;
    const int q = chosen % Mesh::width;

    auto incoming = make_column<T>(mesh_, a.rows(), space);
    auto outgoing = make_column<T>(mesh_, a.rows(), space);
    mesh_.share_column(a, k, 0, a.row_slots(), outgoing);
    mesh_.share(
        q, 0, a.row_slots(), [&](int r) { return get(k, slot, [&](int c) { return a(r, c); }); },
        incoming);
    SHOAL_UNROLL
    for (int r = 0; r < a.row_slots(); ++r) {
      put(k, slot, q, incoming[r], outgoing[r], [&](int c) -> T& { return a(r, c); });
    }
    swap(k, slot, q, exponents);
    swap(k, slot, q, originals_);
  }

  template <class View>
  SHOAL_FN void store(const View& permutation) const {
    SHOAL_UNROLL
    for (int c = 0; c < slots(); ++c) {
      if (mesh_.stores() && mesh_.p == 0 && mesh_.col(c) < cols_)
        permutation(mesh_.col(c)) = originals_[c];
    }
  }

 private:
  SHOAL_FN int slots() const { return slot_count<Mesh::width>(cols_); }

  template <class Tile, class Exponents>
  SHOAL_FN int longest(const pivot& k, const Tile& a, const Exponents& exponents) const {
    using R = real_t<typename Tile::value_type>;
    indexed<R> best{R(-1), Mesh::index_of(k)};
    SHOAL_UNROLL
    for (int c = k.col_slot; c < slots(); ++c) {
      const R top = mesh_.p < k.p ? R(0) : add_square(a(k.row_slot, c), R(0));
      const R rest = sum_slots<R, column<R, Mesh, typename Tile::rows_type>>(
          k.row_slot + 1, a.row_slots(), [&](int r, R sum) { return add_square(a(r, c), sum); });
      const R length = times_pow2(sqrt(mesh_.column_sum(top + rest)), exponents[c]);
      const int j = mesh_.col(c);
      if (j >= Mesh::index_of(k) && j < cols_) best = maximum{}(best, indexed<R>{length, j});
    }
    if constexpr (Mesh::width > 1) best = mesh_.group.argmax(best.value, best.index);
    return best.index;
  }

  /// `entry(slot)` for a slot known only at run time, which registers cannot be indexed by.
  template <class Entry>
  SHOAL_FN auto get(const pivot& k, int slot, Entry entry) const {
    auto value = entry(is_bounded<Cols> ? k.col_slot : slot);
    if constexpr (is_bounded<Cols>) {
      SHOAL_UNROLL
      for (int c = k.col_slot + 1; c < slots(); ++c)
        value = opaque_select(c == slot, entry(c), value);
    }
    return value;
  }

  template <class T, class Entry>
  SHOAL_FN void put(const pivot& k, int slot, int q, T incoming, T outgoing, Entry entry) const {
    if constexpr (is_bounded<Cols>) {
      SHOAL_UNROLL
      for (int c = k.col_slot; c < slots(); ++c) {
        entry(c) = opaque_select(c == slot && mesh_.q == q, outgoing, entry(c));
      }
    } else if (mesh_.q == q) {
      entry(slot) = outgoing;
    }
    entry(k.col_slot) = select(mesh_.q == k.q, incoming, entry(k.col_slot));
  }

  template <class Row>
  SHOAL_FN void swap(const pivot& k, int slot, int q, Row& values) const {
    const auto entry = [&](int c) -> int& { return values[c]; };
    const int incoming = mesh_.group.broadcast(get(k, slot, entry), Mesh::height * q);
    put(k, slot, q, incoming, mesh_.from_owner(values[k.col_slot], k), entry);
  }

  const Mesh& mesh_;
  Cols cols_;
  row<int, Mesh, Cols> originals_;
};

SHOAL_FN constexpr index_t pivoted_qr_bytes(footprint f, index_t m, index_t n) {
  return f.row(n) + qr_bytes(f, m, n) + f.column(m);
}

template <class Mesh, class A, class Q, class R, class Permutation, class Space>
SHOAL_FN verdict<bool> run_pivoted_qr(const Mesh& mesh, const A& a, const Q& q, const R& r,
                                      const Permutation& permutation, Space space) {
  column_pivoting<Mesh, stored_t<Space, typename A::cols_type>> pivoting(mesh, a.cols(), space);
  const auto result = run_qr(mesh, a, q, r, space, pivoting);
  pivoting.store(permutation);
  return result;
}

}  // namespace detail

template <class T, class Group>
SHOAL_FN constexpr index_t pivoted_qr_workspace(index_t m, index_t n) {
  using namespace detail;
  return pivoted_qr_bytes(footprint_of<scalar_for_t<T>, tall_mesh<Group>>(), m, n);
}

template <detail::group Group, class A, class Q, class R, class Permutation,
          class Space = in_registers>
SHOAL_FN status pivoted_qr(const Group& g, A a, Q q, R r, Permutation permutation,
                           Space space = {}) {
  using namespace detail;
  if (!are_qr_factors(a, q, r) || !is_index_list(permutation, a.cols()) ||
      !holds(space, pivoted_qr_workspace<typename A::value_type, Group>(a.rows(), a.cols()))) {
    return status::invalid_argument;
  }
  g.sync();
  const auto result = run_pivoted_qr(tall_mesh<Group>(g), a, q, r, permutation, space);
  g.sync();
  return status_of(result);
}

}  // namespace shoal
