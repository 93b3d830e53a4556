# A project that uses Shoal: from SHOAL_SOURCE if that is set, else from an installed package.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

if(SHOAL_SOURCE)
  add_subdirectory(${SHOAL_SOURCE} shoal)
else()
  find_package(shoal 0.1 REQUIRED)
endif()

add_executable(batched batched.cpp)
target_link_libraries(batched PRIVATE shoal::shoal)
add_executable(headers_only headers_only.cpp)
target_link_libraries(headers_only PRIVATE shoal::headers)
install(TARGETS batched)
