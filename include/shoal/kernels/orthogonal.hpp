// Batch kernels for QR and least squares.
#pragma once

#include "shoal/kernels/arguments.hpp"
#include "shoal/ops/lstsq.hpp"
#include "shoal/ops/pivoted_qr.hpp"

namespace shoal::detail {

struct qr_kernel {
  template <class Mesh, class Item, class Space>
  static SHOAL_FN auto run(const Mesh& mesh, const Item& it, Space space) {
    const auto p = smaller(it.m(), it.n());
    return run_qr(mesh, it.a(), it.x(it.m(), p), it.y(p, it.n()), space);
  }
};

struct pivoted_qr_kernel {
  template <class Mesh, class Item, class Space>
  static SHOAL_FN auto run(const Mesh& mesh, const Item& it, Space space) {
    const auto p = smaller(it.m(), it.n());
    return run_pivoted_qr(mesh, it.a(), it.x(it.m(), p), it.y(p, it.n()), it.indices(), space);
  }
};

template <class Mesh, class Item>
SHOAL_FN auto block_rows_of(const Item& it) {
  return make_extent<typename Item::shape_type::height>(workspace_block_rows(Mesh::height, it.m()));
}

/// Leaves doubtful problems `pending`, for `tall_lstsq_kernel`.
struct try_lstsq_kernel {
  template <class Mesh, class Item, class Space>
  static SHOAL_FN auto run(const Mesh& mesh, const Item& it, Space space) {
    const auto doubtful = try_lstsq(mesh, it.a(), it.b(), it.x(it.n(), it.k()), it.rss(),
                                    it.rcond(), block_rows_of<Mesh>(it), space);
    return breakdown_if(doubtful, pending);
  }
};

struct tall_lstsq_kernel {
  template <class Mesh, class Item, class Space>
  static SHOAL_FN auto run(const Mesh& mesh, const Item& it, Space space) {
    return tall_lstsq(mesh, it.a(), it.b(), it.x(it.n(), it.k()), it.rss(), it.rcond(),
                      block_rows_of<Mesh>(it), space);
  }
};

struct wide_lstsq_kernel {
  template <class Mesh, class Item, class Space>
  static SHOAL_FN auto run(const Mesh& mesh, const Item& it, Space space) {
    return wide_lstsq(mesh, it.a(), it.b(), it.x(it.n(), it.k()), it.rss(), it.rcond(), space);
  }
};

}  // namespace shoal::detail
