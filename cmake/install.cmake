# The library, its headers, and the files that find_package(shoal) and pkg-config read. Every path
# in them is relative, so an installed tree can be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# Before 1.0, a new minor version may break the interface.
set_target_properties(shoal PROPERTIES VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
set_target_properties(shoal_headers PROPERTIES EXPORT_NAME headers)
install(TARGETS shoal shoal_headers EXPORT shoal-targets
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/shoal TYPE INCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/shoal)
write_basic_package_version_file(shoal-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT shoal-targets NAMESPACE shoal:: DESTINATION ${package_dir})
install(FILES ${CMAKE_CURRENT_LIST_DIR}/shoal-config.cmake
              ${PROJECT_BINARY_DIR}/shoal-config-version.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH pc_includedir ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${CMAKE_CURRENT_LIST_DIR}/shoal.pc.in shoal.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/shoal.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
