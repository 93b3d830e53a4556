# Defines shoal::shoal, the batched library, and shoal::headers, the in-kernel routines alone.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/shoal-targets.cmake)
