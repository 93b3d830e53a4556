# The manual's samples in C++, CUDA, C and Fortran. samples.py explains how they get here.
if(SHOAL_SANITIZED_SUITE)
  return()
endif()

# They are extracted while configuring, because clang-tidy reads these sources without a build.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS samples.py ${pages}
             ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/examples/README.md)
execute_process(COMMAND ${SHOAL_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/samples.py
                ${CMAKE_CURRENT_BINARY_DIR} COMMAND_ERROR_IS_FATAL ANY)
include_directories(${CMAKE_CURRENT_BINARY_DIR})

# A sample may leave a result unused.
add_executable(shoal-manual host_test.cpp tutorial_test.cpp ../support/emulator.cpp
               ../support/fiber.cpp)
target_include_directories(shoal-manual PRIVATE ..)
target_compile_options(shoal-manual PRIVATE -O0 -Wno-unused-variable -Wno-unused-but-set-variable)
target_link_libraries(shoal-manual PRIVATE shoal::shoal Boost::context GTest::gtest_main)
add_test(NAME manual COMMAND shoal-manual)

if(SHOAL_HAS_CUDA)
  target_compile_definitions(shoal-manual PRIVATE MANUAL_HAS_CUDA)
  target_link_libraries(shoal-manual PRIVATE CUDA::cudart_static CUDA::cublas)

  add_library(shoal_manual_kernels OBJECT kernels.cu)
  set_target_properties(shoal_manual_kernels PROPERTIES CUDA_ARCHITECTURES 75-real)
  target_compile_options(shoal_manual_kernels PRIVATE --diag-suppress=177,550)
  target_link_libraries(shoal_manual_kernels PRIVATE shoal::headers)
endif()

add_library(shoal_manual_c OBJECT from_c.c)
set_target_properties(shoal_manual_c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(shoal_manual_c PRIVATE -Wall -Wextra -Wpedantic -Werror)
target_link_libraries(shoal_manual_c PRIVATE shoal::c)

if(TARGET shoal_fortran)
  enable_language(Fortran)
  add_library(shoal_manual_fortran OBJECT from_fortran.F90)
  target_link_libraries(shoal_manual_fortran PRIVATE shoal::fortran)
endif()
