find_package(GTest REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost REQUIRED CONFIG COMPONENTS context)

option(SHOAL_SANITIZED_SUITE "Leave out the scopes and tests that are slowest under sanitizers" OFF)
if(SHOAL_SANITIZED_SUITE AND TARGET shoal_packs_baseline)
  # Flattened and instrumented, these kernels take minutes to compile.
  target_compile_options(shoal_packs_baseline PRIVATE -fno-inline)
endif()

file(READ support/user_kernel.hpp user_kernel_text)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS support/user_kernel.hpp)
file(CONFIGURE OUTPUT generated/user_kernel_text.hpp @ONLY CONTENT
     "inline constexpr const char* user_kernel_text = R\"text(@user_kernel_text@)text\";\n")

set(support
  support/backend.cpp support/batched_backends.cpp support/emulator.cpp support/fiber.cpp
  support/fixture.cpp support/in_kernel_backends.cpp support/least_squares.cpp
  support/emulated_steps.cpp)
add_executable(shoal-tests ${support}
  core/drivers_test.cpp core/group_test.cpp core/panel_test.cpp core/reduction_test.cpp
  core/secular_test.cpp core/view_test.cpp
  routines/condition_test.cpp routines/hard_inputs_test.cpp routines/orthogonal_test.cpp
  routines/pivoting_test.cpp routines/shared_matrix_test.cpp routines/square_test.cpp
  toolbox/hard_inputs_test.cpp toolbox/spectral_test.cpp toolbox/square_test.cpp
  host/any_size_test.cpp host/arguments_test.cpp host/cpu_test.cpp host/large_test.cpp
  host/little_room_test.cpp host/long_test.cpp host/packs_test.cpp host/rank_guard_test.cpp
  host/real_data_test.cpp host/serial_steps_test.cpp host/vendor_eigh_test.cpp
  support/regression.cpp
  gauss_newton/launch_test.cpp gauss_newton/step_test.cpp
  omp/batched_test.cpp omp/emulated_ways.cpp omp/growing_test.cpp omp/pursuit_test.cpp
  omp/ways.cpp
  out_of_core/calls_test.cpp out_of_core/factorisation_test.cpp out_of_core/fixture.cpp
  out_of_core/pipeline_test.cpp out_of_core/product_test.cpp out_of_core/stream_test.cpp
  mixed/emulated_test.cpp mixed/mixed_test.cpp mixed/pointers_test.cpp mixed/scattered.cpp
  passes/batched_test.cpp passes/chunks_test.cpp passes/emulated_test.cpp passes/support.cpp
  products/batched_test.cpp products/cases.cpp products/emulated_test.cpp
  products/in_kernel_test.cpp
  regression/batched_test.cpp regression/host_test.cpp regression/in_kernel_test.cpp
  sparse/arguments_test.cpp sparse/emulated.cpp sparse/large_test.cpp sparse/solvers_test.cpp
  sparse/support.cpp)
target_include_directories(shoal-tests PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(shoal-tests PRIVATE shoal shoal_reference Boost::context Eigen3::Eigen
                      GTest::gtest_main)

if(NOT SHOAL_SANITIZED_SUITE)
  target_sources(shoal-tests PRIVATE support/guarded_new.cpp)
endif()

# More optimisation would cost more time in the build than it saves in the run.
target_compile_options(shoal-tests PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Og>)
set_source_files_properties(${support} PROPERTIES COMPILE_OPTIONS -O1)
target_precompile_headers(shoal-tests PRIVATE
  $<$<COMPILE_LANGUAGE:CXX>:${CMAKE_CURRENT_SOURCE_DIR}/support/fixture.hpp>)

foreach(scalar IN ITEMS float double complex<float> complex<double>)
  string(MAKE_C_IDENTIFIER shoal_scopes_${scalar} scopes)
  add_library(${scopes} OBJECT support/scope_list.cpp)
  target_compile_definitions(${scopes} PRIVATE SHOAL_TEST_SCALAR=${scalar}
                             $<$<BOOL:${SHOAL_SANITIZED_SUITE}>:SHOAL_TEST_FEW_SCOPES>)
  target_compile_options(${scopes} PRIVATE -O1)
  target_link_libraries(${scopes} PRIVATE shoal_reference)
  target_link_libraries(shoal-tests PRIVATE ${scopes})
endforeach()

if(SHOAL_HAS_CUDA)
  target_sources(shoal-tests PRIVATE cuda/check_test.cpp cuda/compile_test.cpp
    cuda/disk_cache_test.cpp cuda/memory_test.cpp cuda/nvcc_test.cu cuda/regression_test.cpp
    cuda/steps_test.cpp cuda/streams_test.cpp cuda/gauss_newton_test.cpp cuda/toolbox_test.cpp
    cuda/mixed_test.cpp cuda/passes_test.cpp cuda/transposed_copy_test.cpp
    cuda/omp_nvcc_test.cu cuda/omp_test.cpp cuda/out_of_core_test.cpp
    cuda/products_nvcc_test.cu cuda/products_test.cpp cuda/sparse_test.cpp ../bench/rows.cpp)
  target_include_directories(shoal-tests PRIVATE ../bench)
  set_source_files_properties(cuda/compile_test.cpp PROPERTIES COMPILE_DEFINITIONS
    "SHOAL_NVCC=\"${CMAKE_CUDA_COMPILER}\";SHOAL_INCLUDE_DIR=\"${PROJECT_SOURCE_DIR}/include\"")
  target_link_libraries(shoal-tests PRIVATE CUDA::cudart_static CUDA::cublas CUDA::nvrtc)
endif()

set(SHOAL_DATA_DIR ${PROJECT_SOURCE_DIR}/../shared/data CACHE PATH "The real data sets")
set(SHOAL_PYTHON python3 CACHE STRING "A Python with NumPy and SciPy, to read the real data sets")
add_test(NAME export_data COMMAND ${SHOAL_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/export_data.py
         ${SHOAL_DATA_DIR} ${CMAKE_CURRENT_BINARY_DIR}/data)
set_tests_properties(export_data PROPERTIES FIXTURES_SETUP data)

# The suite runs in shards, so that each process starts CUDA once.
set(no_gpu "this machine has no GPU")
function(shoal_add_shards name shards filter)
  math(EXPR last "${shards} - 1")
  foreach(shard RANGE ${last})
    add_test(NAME ${name}_${shard} COMMAND shoal-tests --gtest_filter=${filter})
    set(environment GTEST_TOTAL_SHARDS=${shards} GTEST_SHARD_INDEX=${shard} OPENBLAS_NUM_THREADS=1
        SHOAL_TEST_DATA=${CMAKE_CURRENT_BINARY_DIR}/data
        SHOAL_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/kernel_cache)
    set_tests_properties(${name}_${shard} PROPERTIES ENVIRONMENT "${environment}"
                         FIXTURES_REQUIRED data SKIP_REGULAR_EXPRESSION ${no_gpu})
  endforeach()
endfunction()

set(gpu_tests gpu_*:*/gpu*)
set(left_out ${gpu_tests})
if(SHOAL_SANITIZED_SUITE)
  string(APPEND left_out :real_data.a_cubic_surface_* :large.rounding_does_not_build_up_over_*
         :large_regression.builds_up_no_rounding_*)
endif()
shoal_add_shards(host 7 -${left_out})
if(SHOAL_HAS_CUDA)
  shoal_add_shards(gpu 7 ${gpu_tests})
endif()

foreach(isa IN ITEMS avx2 avx512)
  if(TARGET shoal_packs_${isa})
    add_test(NAME ${isa}_code_is_private COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_symbols.sh ${isa}
             $<TARGET_OBJECTS:shoal_packs_${isa}> COMMAND_EXPAND_LISTS)
  endif()
endforeach()

if(TARGET shoal-demo)
  add_test(NAME demo COMMAND shoal-demo)
endif()
foreach(example IN ITEMS in-kernel between-kernels with-cublas)
  if(TARGET shoal-${example})
    string(MAKE_C_IDENTIFIER ${example}_example name)
    add_test(NAME ${name} COMMAND shoal-${example})
    set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION ${no_gpu}
                         ENVIRONMENT SHOAL_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/kernel_cache)
  endif()
endforeach()
if(TARGET shoal-icp)
  add_test(NAME icp_example COMMAND ${SHOAL_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/examples/check_icp.py
           $<TARGET_FILE:shoal-icp> ${SHOAL_DATA_DIR})
endif()
if(TARGET shoal-bench)
  add_test(NAME bench COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_bench.sh $<TARGET_FILE:shoal-bench>)
  add_test(NAME plain_gemm COMMAND shoal-plain-gemm 1 65)
endif()

add_subdirectory(manual)
