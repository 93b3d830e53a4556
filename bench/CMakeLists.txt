find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(nlohmann_json 3 REQUIRED)
find_package(BLAS REQUIRED)

add_executable(shoal-plain-gemm plain_gemm.cpp)
target_compile_features(shoal-plain-gemm PRIVATE cxx_std_20)
target_link_libraries(shoal-plain-gemm PRIVATE BLAS::BLAS)

add_executable(shoal-bench cpu_bench.cpp eigen_peer.cpp main.cpp regression_bench.cpp
               large_problems.cpp mixed_bench.cpp out_of_core_bench.cpp report.cpp rows.cpp workload.cpp)
target_link_libraries(shoal-bench PRIVATE shoal shoal_reference Eigen3::Eigen
                      nlohmann_json::nlohmann_json)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # Eigen picks its instructions when it is compiled. The benchmark checks for them before use.
  set_source_files_properties(eigen_peer.cpp PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma")
endif()
if(SHOAL_HAS_CUDA)
  target_sources(shoal-bench PRIVATE gpu_bench.cpp gpu_peers.cpp gpu_timing.cpp gpu_workload.cpp
                 large_peers.cpp latency.cpp passes_bench.cpp products_bench.cpp
                 spectral_bench.cpp tuner.cpp)
  target_link_libraries(shoal-bench PRIVATE CUDA::cudart CUDA::cublas CUDA::cusolver)
endif()
