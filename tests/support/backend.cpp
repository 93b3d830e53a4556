#include "support/backend.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <deque>

#include "shoal/device_array.hpp"

namespace shoal::testing {
namespace {

using reference::host_batch;

/// Host buffers, mirrored on the GPU when the back end works there.
class placement {
 public:
  explicit placement(bool on_gpu) : on_gpu_(on_gpu) {}

  std::byte* place(std::span<std::byte> host) {
    if (!on_gpu_) return host.data();
    return mirrors_.emplace_back(host, to_device(gpu{}, host)).second.data();
  }
  template <class T>
  T* place(std::vector<T>& host) {
    return reinterpret_cast<T*>(place(std::as_writable_bytes(std::span(host))));
  }
  detail::any_batch place(host_batch& host) { return host.view(place(host.bytes())); }

  void fetch() {
    for (auto& [host, device] : mirrors_) download(gpu{}, device, host);
    if (on_gpu_) synchronize(gpu{});
  }

 private:
  bool on_gpu_;
  std::deque<std::pair<std::span<std::byte>, device_array<std::byte>>> mirrors_;
};

struct operands {
  host_batch a, b, x, y;
  std::vector<int> ranks;
  std::vector<int> indices;  ///< With a gap after each.
  std::vector<status> statuses;
  host_batch values;

  bool operator==(const operands&) const = default;
};

bool changes_factor(routine what) {
  return what == routine::cholesky_update || what == routine::cholesky_downdate;
}

bool overwrites_a(const request& asked) { return asked.b.empty() || changes_factor(asked.what); }

operands lay_out(const request& asked, scalar_type type) {
  const index_t count = std::ssize(asked.a);
  const index_t m = asked.a.at(0).rows();
  const index_t n = asked.a.at(0).cols();
  const index_t p = std::min(m, n);
  const index_t k = asked.b.empty() ? 0 : asked.b[0].cols();
  const auto blank = [&](scalar_type of, index_t rows, index_t cols) {
    return host_batch(of, asked.order, count, rows, cols);
  };
  const bool spectral = asked.what == routine::eigh || asked.what == routine::svd;
  operands made{host_batch(type, asked.order, asked.a),
                asked.b.empty() ? blank(type, m, 0) : host_batch(type, asked.order, asked.b),
                blank(type, n, has_sides(asked.what) ? k : n),
                blank(detail::real_type(type), 1,
                      asked.what == routine::lstsq ? k
                      : asked.estimates            ? 1
                                                   : 0),
                std::vector<int>(count, -7),
                std::vector<int>(2 * count * n, -7),
                std::vector<status>(count, status{-7}),
                blank(detail::real_type(type), spectral ? p : 0, 1)};
  for (index_t i = 0; asked.what == routine::lu_solve && i < count * n; ++i) {
    made.indices[2 * i] =
        asked.pivots.empty() ? static_cast<int>(i % n) : asked.pivots[i / n][i % n];
  }
  if (asked.what == routine::det) made.x = blank(type, 1, 1);
  if (asked.what == routine::pinv) made.x = blank(type, n, m);
  if (changes_factor(asked.what)) made.x = blank(type, n, n);
  if (is_qr(asked.what) || asked.what == routine::svd) {
    made.x = blank(type, m, p);
    made.y = blank(type, p, n);
  }
  return made;
}

void run_once(const backend& on, const request& asked, operands& data) {
  placement memory(on.on_gpu);
  const index_t n = asked.a[0].cols();
  detail::job_operands placed{
      memory.place(data.a),
      memory.place(data.b),
      memory.place(data.x),
      memory.place(data.y),
      memory.place(data.statuses),
      asked.what == routine::lstsq || asked.what == routine::pinv ? memory.place(data.ranks)
                                                                  : nullptr,
      asked.rcond,
      {memory.place(data.indices), scalar_type::i32, std::ssize(asked.a), n, 1, 2 * n, 2, 1},
      asked.estimates,
      memory.place(data.values)};
  if (asked.shares_a) placed.a.batch_stride = 0;
  if (asked.shares_a && asked.what == routine::lu_solve) placed.indices.batch_stride = 0;
  if (asked.in_place) placed.x = overwrites_a(asked) ? placed.a : placed.b;
  on.run(asked.what, placed);
  memory.fetch();
}

}  // namespace

answer backend::solve(const request& asked) const {
  const operands before = lay_out(asked, type);
  operands after = before;
  run_once(*this, asked, after);
  // A repeat shows compute-sanitizer nothing new, and would double its time.
  const bool repeats = std::getenv("SHOAL_TEST_ONCE") == nullptr;
  for (int again = 1; repeats && again < runs; ++again) {
    operands repeated = before;
    run_once(*this, asked, repeated);
    EXPECT_TRUE(repeated == after) << "run " << again << " gave other bits than the first";
  }

  if (asked.in_place) {
    host_batch& overwritten = overwrites_a(asked) ? after.a : after.b;
    after.x = std::exchange(overwritten, overwrites_a(asked) ? before.a : before.b);
  }
  EXPECT_TRUE(after.a == before.a && after.b == before.b) << "an input was overwritten";
  EXPECT_TRUE(after.x.gaps_untouched() && after.y.gaps_untouched() && after.values.gaps_untouched())
      << "a store went astray";

  answer result{{}, {}, after.ranks, after.statuses};
  for (index_t p = 0; p < std::ssize(asked.a); ++p) {
    result.x.push_back(after.x.get(p));
    result.y.push_back(after.y.get(p));
    result.values.push_back(after.values.get(p));
    const index_t n = asked.a[p].cols();
    index_list& list = result.indices.emplace_back();
    for (index_t i = p * n; i < (p + 1) * n; ++i) {
      list.push_back(after.indices[2 * i]);
      EXPECT_EQ(after.indices[2 * i + 1], -7) << "a store went astray";
    }
  }
  return result;
}

answer backend::solve(routine what, const matrix& a, const matrix& b) const {
  return solve({what, {a}, has_sides(what) ? std::vector{b} : std::vector<matrix>{}});
}

const backend& cpu_backend(scalar_type type) {
  return *std::ranges::find_if(batched_backends(),
                               [&](const backend& b) { return !b.on_gpu && b.type == type; });
}

std::ostream& operator<<(std::ostream& out, const backend& b) { return out << b.name; }

}  // namespace shoal::testing
