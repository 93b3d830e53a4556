# What the tests and the benchmark judge results by.
find_package(LAPACK REQUIRED)
find_library(LAPACKE_LIBRARY lapacke REQUIRED)
find_package(Boost REQUIRED CONFIG)
add_library(shoal_reference STATIC host_batch.cpp lapack.cpp matrix.cpp random.cpp ratios.cpp
            regression.cpp)
target_include_directories(shoal_reference PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(shoal_reference PUBLIC shoal_internal ${LAPACKE_LIBRARY} LAPACK::LAPACK)
target_link_libraries(shoal_reference PRIVATE Boost::headers)
set_source_files_properties(regression.cpp PROPERTIES COMPILE_OPTIONS -O1)
