// Householder reflections on tiles (LAPACK: larfg, larf, geqr2, unm2r).
//
// Norms are plain sums of squares, so callers keep the matrix within range: scaled to about 1, or
// checked afterwards. What is left of a column below sqrt(tiny) counts as zero.
#pragma once

#include "shoal/ops/substitution.hpp"

namespace shoal::detail {

/// Rounding in a float sum grows with its length, so none takes more terms than this. Longer ones
/// are cut into segments that are combined in double precision, in row order.
inline constexpr int float_segment_rows = 1024;

/// Applies `sum = add(r, sum)` from zero, over slots [first, last) of a Column.
template <class Sum, class Column, class Add>
SHOAL_FN Sum sum_slots(int first, int last, Add add) {
  const auto segment = [&](int begin, int end) SHOAL_INLINE_LAMBDA {
    Sum sum(0);
    SHOAL_UNROLL
    for (int r = begin; r < end; ++r) sum = add(r, sum);
    return sum;
  };
  if constexpr (!on_device && same<Column, slots<double, unbounded, 1>>) {
    // A host thread keeps several sums going, which then need not wait for each other.
    constexpr int ways = 8;
    Sum sums[ways] = {};
    for (; first + ways <= last; first += ways) {
      for (int e = 0; e < ways; ++e) sums[e] = add(first + e, sums[e]);
    }
    for (int e = 0; e < ways / 2; ++e) sums[e] += sums[e + ways / 2];
    return segment(first, last) + ((sums[0] + sums[2]) + (sums[1] + sums[3]));
  }
  if constexpr (same<real_t<Sum>, float> && !Column::bounded) {
    if (last - first > float_segment_rows) {
      widened_t<Sum> total(0);
      for (int begin = first; begin < last; begin += float_segment_rows) {
        total = total + widened_t<Sum>(segment(begin, lesser(begin + float_segment_rows, last)));
      }
      return Sum(total);
    }
  }
  return segment(first, last);
}

/// I - weight * u u^H with u = (head, tail), which takes (alpha, tail) to (beta, 0). The tail is
/// the column itself, unscaled. Head is a real type when alpha is known to be real.
template <class Head>
struct reflection {
  Head head;
  Head weight;
  real_t<Head> beta;
};

/// `rest` is the squared length of the tail.
template <class Head, class R = real_t<Head>>
SHOAL_FN reflection<Head> reflection_from(Head alpha, R rest) {
  if constexpr (is_complex<Head>) rest = add_square(alpha.im, rest);

  // The identity goes through the same arithmetic, on harmless numbers.
  const auto identity = rest < R(limits_of<R>::tiny);
  const R square = select(identity, R(1), add_square(real(alpha), rest));
  const R norm = sqrt(square);
  const R beta = select(real(alpha) < R(0), norm, -norm);
  const Head weight = divide(Head(1), Head(square) - alpha * beta);
  return {alpha - Head(beta), select(identity, Head(0), weight),
          select(identity, real(alpha), beta)};
}

template <class Head, class Mesh, class Column>
SHOAL_FN reflection<Head> make_reflection(const Mesh& mesh, Head alpha, const Column& tail,
                                          int first, int last) {
  using R = real_t<Head>;
  return reflection_from(alpha,
                         mesh.column_sum(sum_slots<R, Column>(
                             first, last, [&](int r, R sum) { return add_square(tail[r], sum); })));
}

enum class columns { all, after_pivot };

/// Reflects row k of `top` together with row slots [first, ..) of `body`. The two may be one tile,
/// if the tail is zero down to row k.
template <columns Which, class Mesh, class Head, class Column, class Top, class Body>
SHOAL_FN void reflect(const Mesh& mesh, const pivot& k, const reflection<Head>& h,
                      const Column& tail, int first, Top& top, Body& body) {
  using T = typename Body::value_type;
  const Head head = select(mesh.p == k.p, h.head, Head(0));
  SHOAL_UNROLL
  for (int c = Which == columns::all ? 0 : k.next_col_slot; c < body.col_slots(); ++c) {
    T dot = sum_slots<T, Column>(first, body.row_slots(), [&](int r, T sum) {
      return multiply_add(conj(tail[r]), body(r, c), sum);
    });
    dot = mesh.column_sum(multiply_add(conj(head), top(k.row_slot, c), dot));
    const bool finished = Which == columns::after_pivot && c == k.col_slot && mesh.q <= k.q;
    const T factor = select(finished, T(0), -(h.weight * dot));
    top(k.row_slot, c) = multiply_add(head, factor, top(k.row_slot, c));
    SHOAL_UNROLL
    for (int r = first; r < body.row_slots(); ++r) {
      body(r, c) = multiply_add(tail[r], factor, body(r, c));
    }
  }
}

/// The QR factorisation of a whole tile, in place: R on and above the diagonal, with a real
/// diagonal signed as LAPACK's, and Q as the tails below it.
template <class Mesh, class Tile, class Space>
class householder_qr {
  using T = typename Tile::value_type;
  using steps_type = decltype(smaller(typename Tile::rows_type{}, typename Tile::cols_type{}));

 public:
  /// `arrange(k, space)` may swap column k with a later one before step k.
  template <class Arrange = ignore>
  SHOAL_FN householder_qr(const Mesh& mesh, Tile& a, Space& space, Arrange arrange = {})
      : heads_(make_column<T>(mesh, smaller(a.rows(), a.cols()), space)),
        weights_(make_column<T>(mesh, smaller(a.rows(), a.cols()), space)) {
    Space rest = space;
    auto tail = make_column<T>(mesh, a.rows(), rest);
    for_each_pivot<direction::forward>(
        mesh, smaller(a.rows(), a.cols()), [&](const pivot& k) SHOAL_INLINE_LAMBDA {
          arrange(k, rest);
          const T alpha = mesh.from_row(share_off_diagonal<part::lower>(mesh, a, k, tail), k.p);
          const auto h = make_reflection(mesh, alpha, tail, k.next_row_slot, a.row_slots());
          reflect<columns::after_pivot>(mesh, k, h, tail, k.next_row_slot, a, a);
          a(k.row_slot, k.col_slot) = select(mesh.owns(k), T(h.beta), a(k.row_slot, k.col_slot));
          heads_[k.row_slot] = mesh.p < k.p ? heads_[k.row_slot] : h.head;
          weights_[k.row_slot] = mesh.p < k.p ? weights_[k.row_slot] : h.weight;
        });
  }

  /// Reflection k, without its beta.
  SHOAL_FN reflection<T> at(const Mesh& mesh, const pivot& k) const {
    return {mesh.from_row(heads_[k.row_slot], k.p), mesh.from_row(weights_[k.row_slot], k.p),
            real_t<T>(0)};
  }

  /// b := Q b, or Q^H b, where `a` is the tile that was factored.
  template <bool Adjoint = false, class B>
  SHOAL_FN void apply_q(const Mesh& mesh, const Tile& a, B& b, Space space) const {
    auto tail = make_column<T>(mesh, a.rows(), space);
    for_each_pivot<(Adjoint ? direction::forward : direction::backward)>(
        mesh, smaller(a.rows(), a.cols()), [&](const pivot& k) SHOAL_INLINE_LAMBDA {
          share_off_diagonal<part::lower>(mesh, a, k, tail);
          auto h = at(mesh, k);
          if constexpr (!Adjoint) h.weight = conj(h.weight);
          reflect<columns::all>(mesh, k, h, tail, k.next_row_slot, b, b);
        });
  }

 private:
  column<T, Mesh, steps_type> heads_;
  column<T, Mesh, steps_type> weights_;
};

SHOAL_FN constexpr index_t householder_qr_bytes(footprint f, index_t m) { return 3 * f.column(m); }

}  // namespace shoal::detail
