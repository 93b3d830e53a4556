// Keeping the peer's and the reference's LAPACK to the calling thread.
#pragma once

#include <dlfcn.h>

namespace shoal::bench {

/// While it lives, OpenBLAS starts no threads. It does nothing with another LAPACK.
class one_lapack_thread {
 public:
  one_lapack_thread() {
    if (set_ != nullptr) set_(1);
  }
  one_lapack_thread(const one_lapack_thread&) = delete;
  one_lapack_thread& operator=(const one_lapack_thread&) = delete;
  ~one_lapack_thread() {
    if (set_ != nullptr) set_(before_);
  }

 private:
  template <class Function>
  static Function* find(const char* name) {
    return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
  }

  void (*set_)(int) = find<void(int)>("openblas_set_num_threads");
  int (*get_)() = find<int()>("openblas_get_num_threads");
  int before_ = get_ == nullptr ? 1 : get_();
};

}  // namespace shoal::bench
