// Device memory, allocated, copied and freed in stream order.
#pragma once

#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "shoal/executor.hpp"

struct CUctx_st;

namespace shoal {
namespace detail {

struct allocation {
  void* data = nullptr;
  gpu device;
  CUctx_st* context = nullptr;
};

allocation allocate(gpu device, std::size_t count, std::size_t element_bytes);
void release(const allocation& memory) noexcept;

enum class transfer { upload, download };
void copy(gpu device, transfer way, const void* from, std::size_t from_bytes, void* to,
          std::size_t to_bytes);

template <class From, class To>
void copy_range(gpu device, transfer way, const From& from, To& to) {
  static_assert(std::is_same_v<std::remove_cvref_t<decltype(*std::data(from))>,
                               std::remove_reference_t<decltype(*std::data(to))>>,
                "shoal: a copy needs a writable destination with the source's element type");
  constexpr std::size_t bytes = sizeof(*std::data(to));  // NOLINT(bugprone-sizeof-expression)
  copy(device, way, std::data(from), std::size(from) * bytes, std::data(to), std::size(to) * bytes);
}

}  // namespace detail

/// Owns uninitialised device memory. It is allocated and freed in the order of its stream, which
/// must outlive it; work on other streams must be ordered against that one by the caller.
template <class T>
class device_array {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  using value_type = T;

  device_array() = default;
  device_array(gpu device, std::size_t size)
      // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a pointer.
      : memory_(detail::allocate(device, size, sizeof(T))), size_(size) {}
  device_array(device_array&& other) noexcept { swap(other); }
  device_array& operator=(device_array&& other) noexcept {
    device_array(std::move(other)).swap(*this);
    return *this;
  }
  ~device_array() { detail::release(memory_); }

  T* data() { return static_cast<T*>(memory_.data); }
  const T* data() const { return static_cast<const T*>(memory_.data); }
  std::size_t size() const { return size_; }
  gpu device() const { return memory_.device; }

  /// The spans hold device addresses: pass them on, but do not read through them on the host.
  operator std::span<T>() { return {data(), size_}; }
  operator std::span<const T>() const { return {data(), size_}; }

  void swap(device_array& other) noexcept {
    std::swap(memory_, other.memory_);
    std::swap(size_, other.size_);
  }

 private:
  detail::allocation memory_;
  std::size_t size_ = 0;
};

/// Queues a copy between contiguous ranges of equal size. With pinned host memory it returns at
/// once, and that memory must stay valid until the stream gets there. With ordinary host memory it
/// may wait for the stream.
template <class Host, class Device>
void upload(gpu device, const Host& from, Device&& to) {
  detail::copy_range(device, detail::transfer::upload, from, to);
}

template <class Device, class Host>
void download(gpu device, const Device& from, Host&& to) {
  detail::copy_range(device, detail::transfer::download, from, to);
}

/// A new array, and an `upload` into it.
template <class Host>
auto to_device(gpu device, const Host& from) {
  device_array<std::remove_cvref_t<decltype(*std::data(from))>> array(device, std::size(from));
  upload(device, from, array);
  return array;
}

/// Waits for the array's stream and returns its contents.
template <class T>
std::vector<T> to_host(const device_array<T>& from) {
  std::vector<T> values(from.size());
  download(from.device(), from, values);
  synchronize(from.device());
  return values;
}

}  // namespace shoal
