#include "cuda/modules.hpp"

#include <future>

#include "cuda/disk_cache.hpp"

namespace shoal::detail::cuda {

modules& modules::of(const context_scope& scope) {
  static std::mutex guard;
  static std::map<unsigned long long, modules> by_context;
  const std::scoped_lock lock(guard);
  return by_context[scope.id()];
}

modules::entry& modules::entry_for(const kernel_spec& spec) {
  const std::scoped_lock lock(lookup_);
  return entries_[spec];
}

CUfunction modules::function(const kernel_spec& spec) {
  entry& slot = entry_for(spec);
  if (CUfunction loaded = slot.function) return loaded;
  const std::scoped_lock loading(slot.loading);
  if (slot.function == nullptr) slot.function = load(spec.source(), spec.entry_name());
  return slot.function;
}

std::pair<CUfunction, CUfunction> modules::functions(const context_scope& scope,
                                                     const kernel_spec& first,
                                                     const kernel_spec& second) {
  if (CUfunction loaded = entry_for(second).function) return {function(first), loaded};
  // The default policy does the work at `get` if no thread can be started.
  auto other = std::async([&] {
    const context_scope entered(scope.get());
    return function(second);
  });
  return {function(first), other.get()};
}

CUfunction modules::load(const std::string& source, const std::string& entry_name) const {
  const std::string image = cached_image(source, device_.architecture);
  const relaxed_capture relaxed;
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  int used = 0;
  driver().load_module(&module, image.c_str());
  driver().module_function(&function, module, entry_name.c_str());
  driver().function_attribute(&used, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function);
  driver().set_function_attribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                  device_.shared_bytes - used);
  return function;
}

}  // namespace shoal::detail::cuda
