// The memory-bound operations beside cuBLAS and the floor, and the copies that transpose beside
// plain ones. The rows named "odd" have odd sizes and start off the 16-byte grid.
#include <cublas_v2.h>
#include <cuda_runtime.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "gpu_timing.hpp"
#include "shoal/host.hpp"
#include "suites.hpp"
#include "workload.hpp"

namespace shoal::bench {
namespace {

struct pass_size {
  const char* name;
  index_t count, rows, cols;
  index_t shift;  ///< Entries before the first.
  bool has_target, has_peer;

  index_t entries() const { return count * rows * cols; }
};

constexpr pass_size sizes[] = {{"2048x65536", 1, 2048, 65536, 0, true, true},
                               {"odd", 1, 2047, 65535, 1, false, true},
                               {"3x3", 1 << 23, 3, 3, 0, false, false},
                               {"16x16", 1 << 19, 16, 16, 0, false, false},
                               {"thin", 1, 1 << 25, 4, 0, false, false}};
constexpr index_t capacity = index_t{1} << 27;
/// A prime, so that checks at this interval meet every place in a row, column or square.
constexpr index_t check_interval = 1009;

class pass_bench {
 public:
  pass_bench(const std::regex& filter, report& out) : filter_(filter), out_(out) {
    // Multiples of 1/1024, so that every difference and every sum in double is exact.
    std::uint32_t state = 1;
    for (float& value : values_) {
      state = state * 1664525 + 1013904223;
      value = static_cast<float>(state >> 21) / 1024 - 1;
    }
    upload(gpu{}, values_, first_);
    cublasHandle_t handle = nullptr;
    check(cublasCreate(&handle), "cublasCreate");
    blas_.reset(handle);
  }

  bool matched() const { return matched_; }

  void kernels(const pass_size& s) {
    for (const bool by_rows : {false, true}) subtraction(s, by_rows);
    transposition(s);
    for (const bool a_by_rows : {true, false}) {
      for (const bool b_by_rows : {true, false}) diagonal(s, a_by_rows, b_by_rows);
    }
  }

  void copies(const pass_size& s, bool pinned) {
    const std::string kind = std::string(pinned ? " pinned " : " pageable ") + s.name;
    const bool up = wants("upload" + kind);
    const bool down = wants("download" + kind);
    if (!up && !down) return;
    float* const host = pinned ? pinned_memory() : results_.data();
    std::ranges::copy(values_, host);
    const auto here = matrices(host, s, true);
    const auto there = matrices(second_.data(), s, false);
    const std::span plain_here(here.data, s.entries());
    const std::span plain_there(there.data, s.entries());
    const auto add = [&](const std::string& name, double time, double plain, double target) {
      const double bytes = 4.0 * s.entries();
      out_.add(name, {{"shoal_ms", time},
                      {"plain_ms", plain},
                      {"shoal_GB/s", bytes / time / 1e6},
                      {"speed_up", plain / time},
                      {"target", s.has_target ? target : NAN}});
    };
    // The bus drifts with the host's other work, so the two take turns.
    const auto in_turns = [&](const auto& plain_copy, const auto& transposing_copy) {
      std::vector<double> plain;
      std::vector<double> transposing;
      for (int round = 0; round < (pinned ? 9 : 3); ++round) {
        plain.push_back(milliseconds(pinned ? 7 : 3, plain_copy));
        transposing.push_back(milliseconds(pinned ? 7 : 3, transposing_copy));
      }
      return std::pair(median(plain), median(transposing));
    };
    const auto unchanged = [&](index_t p, index_t i, index_t j) { return given(s, true, p, i, j); };
    if (up) {
      const auto [plain, time] =
          in_turns([&] { upload(gpu{}, plain_here, plain_there); },
                   [&] { upload_transposed(gpu{}, here, there.transposed()); });
      expect_on_device(there, unchanged);
      add("upload" + kind, time, plain, pinned ? 0.95 : 4);
    }
    if (down) {
      transpose(gpu{}, matrices(first_.data(), s, true), there.transposed());
      const auto [plain, time] =
          in_turns([&] { download(gpu{}, plain_there, plain_here); },
                   [&] { download_transposed(gpu{}, there.transposed(), here); });
      expect(here, unchanged);
      add("download" + kind, time, plain, NAN);
    }
  }

  double bandwidth = 0;

 private:
  bool wants(const std::string& name) {
    const bool found = std::regex_search(name, filter_);
    matched_ = matched_ || found;
    return found;
  }

  static batch_view<float> matrices(float* memory, const pass_size& s, bool by_rows) {
    return by_rows ? batch(memory + s.shift, s.count, s.rows, s.cols)
                   : batch(memory + s.shift, s.count, s.rows, s.cols, col_major);
  }
  static float& entry(const batch_view<float>& v, index_t p, index_t i, index_t j) {
    return v.data[p * v.batch_stride + i * v.row_stride + j * v.col_stride];
  }
  float given(const pass_size& s, bool by_rows, index_t p, index_t i, index_t j) {
    return entry(matrices(values_.data(), s, by_rows), p, i, j);
  }

  float* pinned_memory() {
    if (pinned_ == nullptr) {
      void* memory = nullptr;
      check(cudaMallocHost(&memory, capacity * sizeof(float)), "cudaMallocHost");
      pinned_.reset(memory);
    }
    return static_cast<float*>(pinned_.get());
  }

  /// Compares the last entry, and others evenly spread before it.
  template <class Value>
  static void expect(const batch_view<float>& v, Value value) {
    const index_t plane = v.rows * v.cols;
    for (index_t n = v.count * plane - 1; n >= 0; n -= check_interval) {
      const index_t p = n / plane, i = n % plane / v.cols, j = n % v.cols;
      if (entry(v, p, i, j) != value(p, i, j))
        throw error("wrong result at entry " + std::to_string(n));
    }
  }
  template <class Value>
  void expect_on_device(batch_view<float> v, Value value) {
    const std::size_t entries = v.count * v.rows * v.cols;
    download(gpu{}, std::span(v.data, entries), std::span(pinned_memory(), entries));
    synchronize(gpu{});
    v.data = pinned_memory();
    expect(v, value);
  }

  void refill_second(const float* from) {
    check(cudaMemcpyAsync(second_.data(), from, capacity * sizeof(float), cudaMemcpyDeviceToDevice),
          "cudaMemcpyAsync");
  }

  void add(const std::string& name, index_t entries, double time, double vendor, double target) {
    const double floor = 4.0 * entries / bandwidth;
    out_.add(name, {{"shoal_ms", time},
                    {"vendor_ms", vendor},
                    {"floor_ms", floor},
                    {"floors", time / floor},
                    {"target", target}});
  }

  /// In place, as cublasSger works.
  void subtraction(const pass_size& s, bool by_rows) {
    const std::string name = std::string("subtract ") + (by_rows ? "row " : "col ") + s.name;
    if (!wants(name)) return;
    const auto m = matrices(second_.data(), s, by_rows);
    const auto v = batch(first_.data() + s.shift, s.count, s.rows);
    const auto run = [&] { broadcast(gpu{}, arithmetic::subtract, m, v, along::columns, m); };
    refill_second(first_.data());
    run();
    expect_on_device(m, [&](index_t p, index_t i, index_t j) {
      return given(s, by_rows, p, i, j) - values_[s.shift + p * s.rows + i];
    });
    const auto ones = to_device(gpu{}, std::vector<float>(s.cols, 1));
    const auto peer = [&] {
      const float minus_one = -1;
      const int lead = by_rows ? s.cols : s.rows;
      check(cublasSger(blas_.get(), lead, by_rows ? s.rows : s.cols, &minus_one,
                       by_rows ? ones.data() : v.data, 1, by_rows ? v.data : ones.data(), 1, m.data,
                       lead),
            "cublasSger");
    };
    const double time = milliseconds(21, run);
    add(name, 2 * s.entries() + s.count * s.rows, time, s.has_peer ? milliseconds(21, peer) : NAN,
        s.has_target ? 1.05 : NAN);
  }

  void transposition(const pass_size& s) {
    for (const bool by_rows : {false, true}) {
      const std::string name = std::string("transpose ") + (by_rows ? "row " : "col ") + s.name;
      if (!wants(name)) continue;
      const auto a = matrices(first_.data(), s, by_rows);
      const auto same = matrices(second_.data(), s, !by_rows);
      refill_second(first_.data());
      const double time = milliseconds(21, [&] { transpose(gpu{}, a, same.transposed()); });
      expect_on_device(same,
                       [&](index_t p, index_t i, index_t j) { return given(s, by_rows, p, i, j); });
      const auto peer = [&] {
        const float one = 1, zero = 0;
        const int m = by_rows ? s.rows : s.cols, n = by_rows ? s.cols : s.rows;
        check(cublasSgeam(blas_.get(), CUBLAS_OP_T, CUBLAS_OP_N, m, n, &one, a.data, n, &zero,
                          same.data, m, same.data, m),
              "cublasSgeam");
      };
      add(name, 2 * s.entries(), time, s.has_peer ? milliseconds(21, peer) : NAN,
          s.has_target ? 1.07 : NAN);
    }
  }

  /// b has the sizes, and a their transpose.
  void diagonal(const pass_size& s, bool a_by_rows, bool b_by_rows) {
    const std::string name = std::string("diag ") + (a_by_rows ? "row " : "col ") +
                             (b_by_rows ? "row " : "col ") + s.name;
    if (!wants(name)) return;
    refill_second(first_.data());
    device_array<float> sums(gpu{}, s.count * s.cols);
    const auto a = matrices(first_.data(), s, !a_by_rows).transposed();
    const auto b = matrices(second_.data(), s, b_by_rows);
    const auto d = batch(sums, s.count, s.cols);
    const double time = milliseconds(21, [&] { diag_product(gpu{}, a, b, d); });
    expect_on_device(d, [&](index_t p, index_t i, index_t /*j*/) {
      const auto x = matrices(values_.data(), s, !a_by_rows);
      const auto y = matrices(values_.data(), s, b_by_rows);
      double sum = 0;
      for (index_t k = 0; k < s.rows; ++k) sum += double{entry(x, p, k, i)} * entry(y, p, k, i);
      return static_cast<float>(sum);
    });
    add(name, 2 * s.entries() + s.count * s.cols, time, NAN, s.has_target ? 1.15 : NAN);
  }

  const std::regex& filter_;
  report& out_;
  bool matched_ = false;
  std::vector<float> values_ = std::vector<float>(capacity), results_ = values_;
  device_array<float> first_{gpu{}, capacity}, second_{gpu{}, capacity};
  std::unique_ptr<void, decltype(&cudaFreeHost)> pinned_{nullptr, cudaFreeHost};
  std::unique_ptr<cublasContext, decltype(&cublasDestroy)> blas_{nullptr, cublasDestroy};
};

}  // namespace

void run_passes(const std::regex& filter, report& out) {
  pass_bench bench(filter, out);
  bench.bandwidth = begin_on_gpu("passes", out);
  for (const pass_size& s : sizes) bench.kernels(s);
  out.begin("copies", "float matrices, transposed on the way");
  for (const pass_size& s : std::span(sizes).first(2)) {
    for (const bool pinned : {true, false}) bench.copies(s, pinned);
  }
  if (!bench.matched()) throw error("--filter matches no row");
}

}  // namespace shoal::bench
