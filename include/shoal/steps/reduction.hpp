// Steps that reduce a Hermitian matrix to a real tridiagonal one, or any other that is not wide to
// a real upper bidiagonal one (LAPACK: hetd2, gebd2).
//
// Each stage makes a reflection from one column, with vector h, and sweeps the later columns for
// p = tau m^H h. The update that it owes, m -= h p^H, is put off to the next sweep, so that a stage
// reads and writes each entry once. A general matrix is kept twice, as itself and as its adjoint,
// and the stages take the two in turn: that makes the reflections of its rows read columns too.
#pragma once

#include "shoal/steps/reflectors.hpp"

namespace shoal::detail {

/// Both matrices are scaled to about 1, and lie by columns that start on 16 bytes.
struct reduction {
  /// The h and p of three stages.
  static constexpr int vectors_kept = 6;
  /// Of a group that takes a whole problem.
  static constexpr int most_lanes = 512;

  /// Ends with the tails of the columns' reflections below its diagonal, and those of its adjoint's
  /// above, transposed.
  matrices a;
  matrices adjoint;  ///< Empty if a is Hermitian, in which case both triangles are read.
  matrices tau;      ///< A column for the reflections of each of the two.
  matrices bands;    ///< Two columns of doubles: the diagonal, and what lies beside it.

  SHOAL_FN bool is_hermitian() const { return adjoint.rows == 0; }
  SHOAL_FN int stages() const { return static_cast<int>(is_hermitian() ? a.cols : 2 * a.cols - 1); }

  SHOAL_FN int column_of(int stage) const { return is_hermitian() ? stage : stage / 2; }
  SHOAL_FN bool takes_adjoint(int stage) const { return !is_hermitian() && stage % 2 == 1; }
  SHOAL_FN int columns_after(int stage) const {
    return static_cast<int>(takes_adjoint(stage) ? a.rows : a.cols) - 1 - column_of(stage);
  }

  /// The columns that a lane sweeps together.
  static SHOAL_FN constexpr int sweep_width(index_t scalar_bytes) {
    return scalar_bytes > 8 ? 2 : 4;
  }
  SHOAL_FN index_t vector_length() const { return round_up(a.rows, 4); }
};

/// One stage of one problem. `vectors` has `vectors_kept` of `vector_length`, which start as zeros.
template <class T>
class reduction_stage {
  using R = real_t<T>;

 public:
  SHOAL_FN reduction_stage(const reduction& all, index_t problem, int number, T* vectors)
      : all_(all),
        problem_(problem),
        turned_(all.takes_adjoint(number)),
        k_(all.column_of(number)),
        head_(all.is_hermitian() || turned_ ? k_ + 1 : k_),
        rows_(static_cast<int>(turned_ ? all.a.cols : all.a.rows)),
        later_(all.columns_after(number)),
        stride_(static_cast<int>(turned_ ? all.adjoint.col_stride : all.a.col_stride)),
        column_(start_of(turned_ ? all.adjoint : all.a) + index_t{k_} * stride_),
        tau_(start_of(all.tau) + (turned_ ? all.tau.col_stride : 0) + k_),
        made_(all, vectors, number),
        last_(all, vectors, number + 2),
        own_(all, vectors, number + (all.is_hermitian() ? 2 : 1)) {}

  /// The group must be a block or a thread, whose sums are barriers.
  template <class Group>
  SHOAL_FN void make_reflection(const Group& g) const {
    // A reflection from both sides owes h p^H + p h^H, once p has lost a multiple of h.
    T factor = own_.p[k_];
    if (all_.is_hermitian() && k_ > 0) factor = factor + correct_product(g);

    const auto band = all_.bands.of<double>(problem_);
    const T other_factor = last_.h[k_];
    R rest(0);
    share_rows(g, k_, [&](int i) {
      const T x =
          updated(all_.is_hermitian(), column_[i], own_.h[i], factor, last_.p[i], other_factor);
      if (i > head_) rest = add_square(x, rest);
      made_.h[i] = x;
      if (i == k_ && all_.is_hermitian()) band(k_, 0) = real(x);
    });
    if (head_ == rows_) return;
    rest = g.sum(rest);
    const auto found = reflection_from(made_.h[head_], rest);
    const lapack_reflection<T> h(found);
    g.sync();
    T* const tail = turned_ ? start_of(all_.a) + k_ : column_;
    const index_t step = turned_ ? all_.a.col_stride : 1;
    share_rows(g, head_, [&](int i) {
      tail[i * step] = made_.h[i] = i == head_ ? T(1) : made_.h[i] * h.tail_scale;
    });
    if (g.rank() != 0) return;
    *tau_ = h.tau;
    band(k_, head_ - k_) = found.beta;
  }

  /// A run of Lanes lanes takes `sweep_width` columns at a time. The caller's warp is one of
  /// `warps`, which take turns.
  template <int Lanes, class Group>
  SHOAL_FN void sweep(const Group& g, int warp, int warps) const {
    constexpr int runs = lesser(Group::size, warp_size) / Lanes;
    SHOAL_ROLLED
    for (int first = warp * runs * width; first < later_; first += warps * runs * width) {
      const int own = first + g.rank() / Lanes % runs * width;
      all_.is_hermitian() ? sweep_from<Lanes, true>(g, own) : sweep_from<Lanes, false>(g, own);
    }
  }

 private:
  static constexpr int width = reduction::sweep_width(sizeof(T));
  static constexpr int depth = widest_access / sizeof(T);

  /// The rows that a lane takes in one access.
  struct alignas(widest_access) word {
    T rows[depth];
  };
  struct vector_pair {
    T *h, *p;
    SHOAL_FN vector_pair(const reduction& all, T* vectors, unsigned stage)
        : h(vectors + stage % 3 * 2 * all.vector_length()), p(h + all.vector_length()) {}
  };

  SHOAL_FN T* start_of(const matrices& m) const { return m.of<T>(problem_).data(); }

  template <class Group, class Visit>
  SHOAL_FN void share_rows(const Group& g, int first, Visit visit) const {
    SHOAL_ROLLED
    for (int i = first + g.rank(); i < rows_; i += Group::size) visit(i);
  }

  /// x - a conj(b) - c conj(d), rounded so that the entry's mirror image, in the adjoint or in the
  /// other triangle, stays exactly its conjugate. Any difference would outlast the rank of a flat
  /// matrix and make every later reflection a flat one, and their rounding errors add up.
  static SHOAL_FN T updated(bool hermitian, T x, T a, T b, T c, T d) {
    if (hermitian) return x + unfused_add(less_product(T(0), a, b), less_product(T(0), c, d));
    return less_product(less_product(x, a, b), c, d);
  }
  static SHOAL_FN T less_product(T x, T a, T b) {
    if constexpr (is_complex<T>) {
      return T(fused(-a.re, b.re, fused(-a.im, b.im, x.re)),
               x.im + unfused_add(a.re * b.im, -(a.im * b.re)));
    } else {
      return fused(-a, b, x);
    }
  }

  /// Rows before `first` and past the last read as zeros.
  SHOAL_FN word read(const T* column, int i, int first) const {
    word got;
    copy_word<word>(&got, column + i);
    SHOAL_UNROLL
    for (int e = 0; e < depth; ++e)
      got.rows[e] = select(i + e >= first && i + e < rows_, got.rows[e], T(0));
    return got;
  }

  /// Returns what it has added to entry k.
  template <class Group>
  SHOAL_FN T correct_product(const Group& g) const {
    const T weight = tau_[-1] * R(-0.5);
    T dot(0);
    share_rows(g, k_, [&](int i) { dot = multiply_add(conj(own_.p[i]), own_.h[i], dot); });
    const T multiple = weight * g.sum(dot);
    share_rows(g, k_, [&](int i) { own_.p[i] = multiply_add(multiple, own_.h[i], own_.p[i]); });
    return multiple;
  }

  /// `first` counts from the column after k. Columns past the last are neither read nor written.
  template <int Lanes, bool Hermitian, class Group>
  SHOAL_FN void sweep_from(const Group& g, int first) const {
    const T weight = *tau_;
    T* columns[width];
    T factors[width];
    T other_factors[width];
    T dots[width] = {};
    SHOAL_UNROLL
    for (int c = 0; c < width; ++c) {
      const int j = 1 + lesser(first + c, later_ - 1);
      columns[c] = column_ + index_t{j} * stride_;
      factors[c] = own_.p[k_ + j];
      other_factors[c] = last_.h[k_ + j];
    }
    const int lane = g.rank() % Lanes;
    const int top = head_ / depth + ((lane - head_ / depth) & (Lanes - 1));
    SHOAL_ROLLED
    for (int i = top * depth; i < rows_; i += Lanes * depth) {
      word entries[width] = {};
      SHOAL_UNROLL
      for (int c = 0; c < width; ++c) {
        if (first + c < later_) entries[c] = read(columns[c], i, 0);
      }
      const word own = read(own_.h, i, head_);
      const word other = read(last_.p, i, head_);
      const word made = read(made_.h, i, head_);
      SHOAL_UNROLL
      for (int c = 0; c < width; ++c) {
        SHOAL_UNROLL
        for (int e = 0; e < depth; ++e) {
          T& x = entries[c].rows[e];
          x = updated(Hermitian, x, own.rows[e], factors[c], other.rows[e], other_factors[c]);
          dots[c] = multiply_add(conj(x), made.rows[e], dots[c]);
        }
        if (first + c < later_) copy_word<word>(columns[c] + i, &entries[c]);
      }
    }
    SHOAL_UNROLL
    for (int c = 0; c < width; ++c) {
      const T dot = g.template sum<Lanes>(dots[c]);
      if (lane == 0 && first + c < later_) made_.p[k_ + 1 + first + c] = weight * dot;
    }
  }

  const reduction& all_;
  index_t problem_;
  bool turned_;
  int k_, head_;  ///< The stage's column, and the row in which its reflection starts.
  int rows_, later_, stride_;
  T *column_, *tau_;
  vector_pair made_, last_, own_;  ///< Of this stage, the last, and the last on the same matrix.
};

/// Every stage, with a group for each problem.
struct reduce_whole {
  static constexpr const char* name = "reduce_whole";
  static constexpr const char* header = "steps/reduction";
  static constexpr int lanes = reduction::most_lanes;
  reduction all;

  SHOAL_FN index_t workspace_bytes(int /*lanes_used*/, index_t scalar_bytes) const {
    return reduction::vectors_kept * all.vector_length() * scalar_bytes;
  }

  template <class T, class Group>
  SHOAL_FN void run(const Group& g, const task& t) const {
    constexpr int run_lanes = Group::size > 256 ? 16 : lesser(Group::size, 8);
    T* const vectors = static_cast<T*>(t.space.data);
    share_out(g, 0, reduction::vectors_kept * all.vector_length(),
              [&](index_t i) { vectors[i] = T(0); });
    g.sync();
    SHOAL_ROLLED
    for (int number = 0; number < all.stages(); ++number) {
      const reduction_stage<T> stage(all, t.problem, number, vectors);
      stage.make_reflection(g);
      g.sync();
      stage.template sweep<run_lanes>(g, g.rank() / warp_size, greater(Group::size / warp_size, 1));
      g.sync();
    }
  }
};

/// The first half of one stage.
struct reflect_stage {
  static constexpr const char* name = "reflect_stage";
  static constexpr const char* header = reduce_whole::header;
  static constexpr int lanes = reduction::most_lanes;
  reduction all;
  matrices vectors;
  int number;

  template <class T, class Group>
  SHOAL_FN void run(const Group& g, const task& t) const {
    reduction_stage<T>(all, t.problem, number, &vectors.of<T>(t.problem)(0, 0)).make_reflection(g);
  }
};

/// The second half, with many groups for each problem.
struct sweep_stage {
  static constexpr const char* name = "sweep_stage";
  static constexpr const char* header = reduce_whole::header;
  static constexpr int lanes = warp_size;
  reduction all;
  matrices vectors;
  int number;

  SHOAL_FN index_t parts() const {
    return ceil_div(all.columns_after(number), reduction::sweep_width(all.a.element_bytes));
  }

  template <class T, class Group>
  SHOAL_FN void run(const Group& g, const task& t) const {
    reduction_stage<T>(all, t.problem, number, &vectors.of<T>(t.problem)(0, 0))
        .template sweep<Group::size>(g, static_cast<int>(t.part), static_cast<int>(parts()));
  }
};

}  // namespace shoal::detail
