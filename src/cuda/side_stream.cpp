#include "cuda/side_stream.hpp"

#include <map>
#include <mutex>

namespace shoal::detail::cuda {

std::shared_ptr<const own_stream> side_stream(const context_scope& scope, gpu beside) {
  struct latest {
    unsigned long long beside = 0;
    std::shared_ptr<const own_stream> side;
  };
  static std::mutex guard;
  // Never destroyed: each stream goes with its context.
  static auto& by_context = *new std::map<unsigned long long, latest>;
  // Unlike a stream's handle, its id is never reused.
  unsigned long long id = 0;
  driver().stream_id(beside.stream, &id);
  const std::scoped_lock lock(guard);
  latest& kept = by_context[scope.id()];
  if (kept.side == nullptr || kept.beside != id) {
    kept = {id, std::make_shared<const own_stream>(copying_stream)};
  }
  return kept.side;
}

}  // namespace shoal::detail::cuda
