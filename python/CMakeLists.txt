find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
if(NOT nanobind_DIR)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
find_package(nanobind CONFIG REQUIRED)

# The project's warnings are for its own sources, not for nanobind's.
get_directory_property(warnings COMPILE_OPTIONS)
set_directory_properties(PROPERTIES COMPILE_OPTIONS "")
nanobind_add_module(_native NB_SUPPRESS_WARNINGS
  native/device_scope.cpp native/mixed.cpp native/module.cpp native/passes.cpp native/products.cpp
  native/omp.cpp native/regress.cpp native/sparse.cpp native/stack.cpp native/toolbox.cpp
  native/overlap.cpp native/pieces.cpp native/streamed_groups.cpp native/streamed_lists.cpp
  native/streaming.cpp)
target_compile_options(_native PRIVATE ${warnings})
target_compile_definitions(_native PRIVATE SHOAL_VERSION="${PROJECT_VERSION}")
target_link_libraries(_native PRIVATE shoal::shoal shoal_internal)
target_link_options(_native PRIVATE LINKER:--exclude-libs,ALL)

if(SKBUILD)
  install(TARGETS _native LIBRARY DESTINATION shoal)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/shoal DESTINATION shoal/include)
  return()
endif()

# Outside a wheel, this binary folder holds an importable package: the extension among links to the
# Python sources and the headers.
set(package ${CMAKE_CURRENT_BINARY_DIR}/shoal)
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${package}/include SYMBOLIC)
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/shoal shoal/*)
list(REMOVE_ITEM entries __pycache__)
foreach(entry IN LISTS entries)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/shoal/${entry} ${package}/${entry} SYMBOLIC)
endforeach()
