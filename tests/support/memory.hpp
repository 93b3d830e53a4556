// For tests that call the batched API directly, on either back end.
#pragma once

#include <vector>

#include "shoal/host.hpp"
#include "support/fixture.hpp"

namespace shoal::testing {

/// An array where the executor works.
template <class T>
class placed {
 public:
  placed(executor where, std::vector<T> values)
      : on_gpu_(where.on_gpu()), host_(std::move(values)) {
    if (on_gpu_) device_ = to_device(where.device(), host_);
  }
  placed(executor where, index_t size) : placed(where, std::vector<T>(size, T(-7))) {}

  std::span<T> span() { return on_gpu_ ? std::span<T>(device_) : std::span<T>(host_); }
  std::vector<T> fetch() const { return on_gpu_ ? to_host(device_) : host_; }

 private:
  bool on_gpu_;
  std::vector<T> host_;
  device_array<T> device_;
};

class on_executor : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (where.on_gpu() && !have_gpu()) GTEST_SKIP() << "this machine has no GPU";
  }

  const executor where = GetParam() == "gpu" ? executor(gpu{}) : executor(cpu{});
};

}  // namespace shoal::testing

#define SHOAL_RUN_ON_BOTH(suite)                                     \
  INSTANTIATE_TEST_SUITE_P(, suite, ::testing::Values("cpu", "gpu"), \
                           [](const auto& tested) { return tested.param; })
