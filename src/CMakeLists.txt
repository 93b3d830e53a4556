add_library(shoal
  batch/checker.cpp batch/cholesky.cpp batch/describe.cpp batch/determinant.cpp batch/inverse.cpp
  batch/job.cpp batch/lstsq.cpp batch/lu.cpp batch/mixed.cpp batch/omp.cpp batch/passes.cpp
  batch/pointer_waves.cpp batch/pointers.cpp batch/products.cpp batch/qr.cpp batch/region.cpp
  batch/regress.cpp batch/spectral.cpp batch/square_system.cpp batch/transposed_copy.cpp
  cpu/backend.cpp cpu/engine.cpp cpu/instruction_set.cpp cpu/lapack.cpp cpu/lapack_calls.cpp
  cpu/mixed.cpp cpu/regression.cpp cpu/scalar_kernels.cpp cpu/serial_steps.cpp cpu/threads.cpp
  cpu/toolbox_kernels.cpp
  batch/csr_pattern.cpp batch/sparse.cpp cpu/sparse.cpp staged/sparse.cpp staged/sparse_pattern.cpp
  dynamic/library.cpp batch/in_tiles.cpp batch/out_of_core.cpp cpu/streaming_device.cpp
  streaming/arena.cpp streaming/batches.cpp streaming/budget.cpp streaming/chunks.cpp
  streaming/factorisation.cpp streaming/host_matrix.cpp streaming/pipeline.cpp
  streaming/product.cpp streaming/substitution.cpp streaming/tiles.cpp
  staged/diagonal.cpp staged/elimination.cpp staged/entrywise.cpp
  staged/lstsq.cpp staged/product_blas.cpp staged/product_lines.cpp staged/product_tiling.cpp
  staged/products.cpp staged/pursuit.cpp staged/pursuit_launches.cpp
  staged/qr.cpp staged/qr_teams.cpp staged/rank_guard.cpp staged/reduction.cpp
  staged/reflectors.cpp staged/regression.cpp staged/routines.cpp staged/segments.cpp
  staged/shifted_gram.cpp staged/spectral.cpp staged/square.cpp staged/wave.cpp)
add_library(shoal::shoal ALIAS shoal)
set_target_properties(shoal PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(shoal PUBLIC shoal::headers PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

# What the library's own sources see, and with them the tests and the benchmark.
add_library(shoal_internal INTERFACE)
target_include_directories(shoal_internal INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(shoal_internal INTERFACE shoal::headers)
target_link_libraries(shoal PRIVATE $<BUILD_INTERFACE:shoal_internal>)
# Position-independent code would otherwise inline none of its own exported functions.
target_compile_options(shoal PRIVATE -fno-math-errno -fno-semantic-interposition)
# Reading these takes most of the time of a small source file.
target_precompile_headers(shoal PRIVATE <algorithm> <array> <atomic> <cmath> <functional> <map>
                          <memory> <mutex> <optional> <span> <stdexcept> <string> <vector>)
# With them, GCC 12 reports an impossible length for "text" + std::string there.
set_source_files_properties(cuda/kernel_spec.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC would turn short loops over packs into string instructions, which are slow to start. On
  # AArch64 it warns of an overflow in the 2^31st column of a tile.
  set(pack_options -fno-tree-loop-distribute-patterns -Wno-aggressive-loop-optimizations)
  set_source_files_properties(cpu/pack_factoring.cpp cpu/pack_kernels.cpp PROPERTIES
    COMPILE_OPTIONS "-funroll-loops;--param=max-unroll-times=2")
  # Tiles of fixed size leave memory only once every loop over them is gone.
  set_source_files_properties(cpu/pack_small_kernels.cpp PROPERTIES
    COMPILE_OPTIONS "--param=max-completely-peeled-insns=8000;--param=max-peel-branches=1000")
endif()

function(shoal_add_packs isa)
  add_library(shoal_packs_${isa} OBJECT
              cpu/pack_factoring.cpp cpu/pack_kernels.cpp cpu/pack_small_kernels.cpp)
  set_target_properties(shoal_packs_${isa} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_link_libraries(shoal_packs_${isa} PRIVATE shoal_internal xsimd)
  target_compile_definitions(shoal_packs_${isa} PRIVATE SHOAL_ISA=${isa})
  target_compile_options(shoal_packs_${isa} PRIVATE -ffp-contract=fast -fno-math-errno
                         ${pack_options} ${ARGN})
  target_sources(shoal PRIVATE $<TARGET_OBJECTS:shoal_packs_${isa}>)
endfunction()

if(xsimd_FOUND AND xsimd_VERSION VERSION_GREATER_EQUAL 8)
  shoal_add_packs(baseline)
  target_compile_definitions(shoal PRIVATE SHOAL_PACKS)
  if(SHOAL_WIDE_PACKS AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    # Always optimised, because only then does `flatten` inline everything.
    shoal_add_packs(avx2 -O3 -mavx2 -mfma)
    # GCC 12 warns about the deliberately undefined values inside its own AVX-512 intrinsics.
    shoal_add_packs(avx512 -O3 -mavx512f -mfma $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
    target_compile_definitions(shoal PRIVATE SHOAL_X86_PACKS)
  endif()
else()
  message(STATUS "Shoal: without xsimd 8 or later, the CPU back end takes one problem at a time")
endif()

if(SHOAL_HAS_CUDA)
  set(include_root ${PROJECT_SOURCE_DIR}/include)
  file(GLOB kernel_headers CONFIGURE_DEPENDS ${include_root}/shoal/core/*.hpp
       ${include_root}/shoal/ops/*.hpp ${include_root}/shoal/kernels/*.hpp
       ${include_root}/shoal/steps/*.hpp)
  list(APPEND kernel_headers ${include_root}/shoal/shoal.hpp)
  set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded_headers.cpp)
  add_custom_command(OUTPUT ${embedded} VERBATIM
    COMMAND ${CMAKE_COMMAND} -DROOT=${include_root} "-DHEADERS=${kernel_headers}"
            -DOUTPUT=${embedded} -P ${PROJECT_SOURCE_DIR}/cmake/embed_headers.cmake
    DEPENDS ${kernel_headers} ${PROJECT_SOURCE_DIR}/cmake/embed_headers.cmake)
  target_sources(shoal PRIVATE ${embedded}
    cuda/backend.cpp cuda/chunked_copy.cpp cuda/compiler.cpp cuda/context.cpp cuda/disk_cache.cpp
    cuda/driver.cpp cuda/engine.cpp cuda/kernel_spec.cpp cuda/library.cpp cuda/memory.cpp
    cuda/mixed.cpp cuda/modules.cpp cuda/plan.cpp cuda/pointed.cpp cuda/route.cpp cuda/schedule.cpp
    cuda/scratch.cpp cuda/side_stream.cpp cuda/staging.cpp cuda/tuning.cpp cuda/vendor.cpp
    cuda/cusparse.cpp cuda/launcher.cpp cuda/qr_relay.cpp cuda/sparse.cpp cuda/streaming_device.cpp)
  target_include_directories(shoal_internal SYSTEM INTERFACE ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_definitions(shoal_internal INTERFACE SHOAL_HAS_CUDA)
  set_source_files_properties(cuda/library.cpp PROPERTIES
    COMPILE_DEFINITIONS SHOAL_TOOLKIT_LIBRARIES="${CUDAToolkit_LIBRARY_DIR}")
else()
  target_sources(shoal PRIVATE cuda/absent.cpp)
endif()
