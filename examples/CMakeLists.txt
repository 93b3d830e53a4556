add_executable(shoal-demo demo.cpp)
target_link_libraries(shoal-demo PRIVATE shoal::shoal)

if(SHOAL_HAS_CUDA)
  add_executable(shoal-in-kernel in_kernel.cu)
  target_link_libraries(shoal-in-kernel PRIVATE shoal::headers)
endif()
