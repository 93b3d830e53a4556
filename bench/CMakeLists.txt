find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(nlohmann_json 3 REQUIRED)
find_package(BLAS REQUIRED)

add_executable(shoal-plain-gemm plain_gemm.cpp)
target_compile_features(shoal-plain-gemm PRIVATE cxx_std_20)
target_link_libraries(shoal-plain-gemm PRIVATE BLAS::BLAS)

# The rows and what is done with their figures. Nothing here measures.
add_library(shoal_bench_tables STATIC report.cpp rows.cpp sweep.cpp sweep_rows.cpp)
target_link_libraries(shoal_bench_tables PUBLIC shoal_reference shoal
                      PRIVATE nlohmann_json::nlohmann_json)

add_executable(shoal-bench cpu_bench.cpp cpu_sweep.cpp eigen_peer.cpp main.cpp regression_bench.cpp
               large_problems.cpp mixed_bench.cpp out_of_core_bench.cpp workload.cpp)
target_link_libraries(shoal-bench PRIVATE shoal_bench_tables Eigen3::Eigen ${CMAKE_DL_LIBS})
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # Eigen picks its instructions when it is compiled. The benchmark checks for them before use.
  set_source_files_properties(eigen_peer.cpp PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma")
endif()
if(SHOAL_HAS_CUDA)
  target_sources(shoal-bench PRIVATE gpu_bench.cpp gpu_peers.cpp gpu_sweep.cpp gpu_timing.cpp
                 gpu_workload.cpp large_peers.cpp latency.cpp passes_bench.cpp
                 prepared_rows.cpp products_bench.cpp spectral_bench.cpp tuner.cpp)
  target_link_libraries(shoal-bench PRIVATE CUDA::cudart CUDA::cublas CUDA::cusolver)
endif()

# cuSolverDx comes through libmathdx. PyPI's nvidia-mathdx lacks its library and some of its headers.
set(SHOAL_MATHDX_DIR "" CACHE PATH
    "For --suite cusolverdx: the FOLDER of pip install --target FOLDER nvidia-libmathdx-cu13")
if(SHOAL_MATHDX_DIR)
  if(NOT SHOAL_HAS_CUDA)
    message(FATAL_ERROR "SHOAL_MATHDX_DIR needs the CUDA back end")
  endif()
  set(mathdx ${SHOAL_MATHDX_DIR}/nvidia/cu${CUDAToolkit_VERSION_MAJOR})
  if(NOT EXISTS ${mathdx}/lib/libmathdx.so.0)
    message(FATAL_ERROR "SHOAL_MATHDX_DIR: there is no ${mathdx}/lib/libmathdx.so.0; expected the "
                        "FOLDER of pip install --target FOLDER nvidia-libmathdx-cu13")
  endif()
  find_library(NVJITLINK_LIBRARY nvJitLink HINTS ${CUDAToolkit_LIBRARY_DIR} REQUIRED)
  target_sources(shoal-bench PRIVATE dx_bench.cpp dx_build.cpp dx_source.cpp)
  set_source_files_properties(main.cpp PROPERTIES COMPILE_DEFINITIONS SHOAL_HAS_MATHDX)
  set_source_files_properties(dx_build.cpp PROPERTIES COMPILE_OPTIONS "-isystem;${mathdx}/include")
  target_link_libraries(shoal-bench PRIVATE ${mathdx}/lib/libmathdx.so.0 CUDA::nvrtc
                        ${NVJITLINK_LIBRARY})
endif()

if(SHOAL_BUILD_TESTS)
  find_package(GTest REQUIRED)
  add_executable(shoal-sweep-tests sweep_test.cpp)
  target_compile_options(shoal-sweep-tests PRIVATE -O0)
  target_link_libraries(shoal-sweep-tests PRIVATE shoal_bench_tables GTest::gtest_main)
  add_test(NAME bench_sweep COMMAND shoal-sweep-tests)
endif()
