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
  SHOAL_FN index_t workspace_bytes(index_t scalar_bytes) const {
    return vectors_kept * vector_length() * scalar_bytes;
  }

  /// The vectors of a new problem, in a group's workspace.
  template <class T, class Group>
  SHOAL_FN T* clear_vectors(const Group& g, workspace space) const {
    T* const vectors = static_cast<T*>(space.data);
    g.sync();
    share_out(g, 0, vectors_kept * vector_length(), [&](index_t i) { vectors[i] = T(0); });
    g.sync();
    return vectors;
  }
};

/// One stage of one problem.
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
        made_(all, vectors, number),
        last_(all, vectors, number + 2),
        own_(all, vectors, number + (all.is_hermitian() ? 2 : 1)) {}

  /// Writes only to the vectors. `tau` is the last stage's, and becomes this one's. The group must
  /// be a block or a thread, whose sums are barriers.
  template <class Group>
  SHOAL_FN void make_reflection(const Group& g, T& tau) {
    // A reflection from both sides owes h p^H + p h^H, once p has lost a multiple of h.
    T factor = own_.p[k_];
    if (all_.is_hermitian() && k_ > 0) factor = factor + correct_product(g, tau);

    const T other_factor = last_.h[k_];
    R rest(0);
    share_rows(g, k_, [&](int i) {
      const T x =
          updated(all_.is_hermitian(), column_[i], own_.h[i], factor, last_.p[i], other_factor);
      if (i > head_) rest = add_square(x, rest);
      made_.h[i] = x;
    });
    rest = g.sum(rest);
    if (head_ == rows_) return;
    const auto found = reflection_from(made_.h[head_], rest);
    const lapack_reflection<T> h(found);
    tau = tau_ = h.tau;
    beta_ = found.beta;
    g.sync();
    share_rows(g, head_,
               [&](int i) { made_.h[i] = i == head_ ? T(1) : made_.h[i] * h.tail_scale; });
    g.sync();
  }

  /// Writes the reflection and its part of the bands.
  template <class Group>
  SHOAL_FN void record(const Group& g) const {
    T* const tail = turned_ ? start_of(all_.a) + k_ : column_;
    const index_t step = turned_ ? all_.a.col_stride : 1;
    share_rows(g, head_, [&](int i) { tail[i * step] = made_.h[i]; });
    if (g.rank() != 0) return;
    const auto band = all_.bands.of<double>(problem_);
    if (all_.is_hermitian()) band(k_, 0) = real(made_.h[k_]);
    if (head_ == rows_) return;
    all_.tau.of<T>(problem_)(k_, turned_ ? 1 : 0) = tau_;
    band(k_, head_ - k_) = beta_;
  }

  /// Where the next stages look for this one's p.
  SHOAL_FN T* products() const { return made_.p; }

  template <class Group>
  SHOAL_FN void take_products(const Group& g, const T* from) const {
    share_out(g, k_ + 1, k_ + 1 + later_, [&](index_t j) { made_.p[j] = from[j]; });
    g.sync();
  }

  /// A run of Lanes lanes takes `sweep_width` columns at a time. The caller's warp is one of
  /// `warps`, which take turns.
  template <int Lanes, class Group>
  SHOAL_FN void sweep(const Group& g, int warp, int warps, T* products) const {
    constexpr int runs = lesser(Group::size, warp_size) / Lanes;
    SHOAL_ROLLED
    for (int first = warp * runs * width; first < later_; first += warps * runs * width) {
      const int own = first + g.rank() / Lanes % runs * width;
      all_.is_hermitian() ? sweep_from<Lanes, true>(g, own, products)
                          : sweep_from<Lanes, false>(g, own, products);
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
  SHOAL_FN T correct_product(const Group& g, T last_tau) const {
    const T weight = last_tau * R(-0.5);
    T dot(0);
    share_rows(g, k_, [&](int i) { dot = multiply_add(conj(own_.p[i]), own_.h[i], dot); });
    const T multiple = weight * g.sum(dot);
    share_rows(g, k_, [&](int i) { own_.p[i] = multiply_add(multiple, own_.h[i], own_.p[i]); });
    return multiple;
  }

  /// `first` counts from the column after k. Columns past the last are neither read nor written.
  template <int Lanes, bool Hermitian, class Group>
  SHOAL_FN void sweep_from(const Group& g, int first, T* products) const {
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
      if (lane == 0 && first + c < later_) products[k_ + 1 + first + c] = tau_ * dot;
    }
  }

  const reduction& all_;
  index_t problem_;
  bool turned_;
  int k_, head_;  ///< The stage's column, and the row in which its reflection starts.
  int rows_, later_, stride_;
  T* column_;
  T tau_ = T(0);
  R beta_ = 0;
  vector_pair made_, last_, own_;  ///< Of this stage, the last, and the last on the same matrix.
};

/// Every stage, with a group for each problem.
struct reduce_whole {
  static constexpr const char* name = "reduce_whole";
  static constexpr const char* header = "steps/reduction";
  static constexpr int lanes = reduction::most_lanes;
  reduction all;

  SHOAL_FN index_t workspace_bytes(int /*lanes_used*/, index_t scalar_bytes) const {
    return all.workspace_bytes(scalar_bytes);
  }

  template <class T, class Group>
  SHOAL_FN void run(const Group& g, const task& t) const {
    constexpr int run_lanes = Group::size > 256 ? 16 : lesser(Group::size, 8);
    T* const vectors = all.clear_vectors<T>(g, t.space);
    T tau(0);
    SHOAL_ROLLED
    for (int number = 0; number < all.stages(); ++number) {
      reduction_stage<T> stage(all, t.problem, number, vectors);
      stage.make_reflection(g, tau);
      stage.record(g);
      stage.template sweep<run_lanes>(g, g.rank() / warp_size, greater(Group::size / warp_size, 1),
                                      stage.products());
      g.sync();
    }
  }
};

/// The same with a team of blocks for each problem. They all make every reflection for themselves
/// and share out the sweep, so that they meet only once in a stage.
struct reduce_in_teams {
  static constexpr const char* name = "reduce_in_teams";
  static constexpr const char* header = reduce_whole::header;
  static constexpr int lanes = reduction::most_lanes;
  static constexpr bool spans_grid = true;
  reduction all;
  matrices products;             ///< Two columns of `vector_length`, which the stages take in turn.
  unsigned long long* arrivals;  ///< For each problem's barrier. They start as zero.

  /// More blocks than these for a problem would only slow its barrier.
  SHOAL_FN index_t parts() const { return ceil_div(all.a.rows, 16); }
  SHOAL_FN index_t workspace_bytes(int /*lanes_used*/, index_t scalar_bytes) const {
    return all.workspace_bytes(scalar_bytes);
  }

  template <class T, class Group, class Grid>
  SHOAL_FN void run(const Group& g, const Grid& grid, index_t problems) const {
    const int members = static_cast<int>(greater<index_t>(grid.size / problems, 1));
    const int member = static_cast<int>(grid.rank % members);
    const int warp = g.rank() / warp_size * members + member;
    const int warps = greater(Group::size / warp_size, 1) * members;
    const bool records = member == members - 1;
    for (index_t problem = grid.rank / members; problem < problems; problem += grid.size) {
      T* const vectors = all.clear_vectors<T>(g, grid.space);
      T tau(0);
      SHOAL_ROLLED
      for (int number = 0; number < all.stages(); ++number) {
        T* const shared = &products.of<T>(problem)(0, number % 2);
        reduction_stage<T> stage(all, problem, number, vectors);
        stage.make_reflection(g, tau);
        // A row is written before the next sweep crosses it, and a column once all have read it.
        if (records && all.takes_adjoint(number)) stage.record(g);
        stage.template sweep<lesser(Group::size, warp_size)>(g, warp, warps, shared);
        grid.sync(arrivals + problem, members);
        if (records && !all.takes_adjoint(number)) stage.record(g);
        stage.take_products(g, shared);
      }
    }
  }
};

}  // namespace shoal::detail
