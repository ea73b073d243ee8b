# Installs the shared library, its headers, a CMake package and a pkg-config file. The prefix can be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(healfft_package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/healfft)

# cuFFT is seldom on the loader's path, so the installed library remembers where it was linked from.
set_target_properties(healfft PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS healfft EXPORT healfft INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/healfft TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

# Every dependency is private to the shared library, so the exported target is the whole package.
install(EXPORT healfft NAMESPACE healfft:: FILE healfftConfig.cmake DESTINATION ${healfft_package_dir})
write_basic_package_version_file(healfftConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/healfftConfigVersion.cmake DESTINATION ${healfft_package_dir})

file(RELATIVE_PATH healfft_pc_includedir ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/healfft.pc.in healfft.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/healfft.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
