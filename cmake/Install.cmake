# Installs the shared libraries, their headers, a CMake package and pkg-config files. The prefix can be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(healfft_package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/healfft)

# cuFFT is seldom on the loader's path, so the installed library remembers where it was when it was built.
set_target_properties(healfft PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS healfft EXPORT healfft INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/healfft TYPE INCLUDE PATTERN healfft_mpi.h EXCLUDE)
install(FILES LICENSE TYPE DOC)

install(EXPORT healfft NAMESPACE healfft:: FILE healfftTargets.cmake DESTINATION ${healfft_package_dir})
install(FILES cmake/healfftConfig.cmake DESTINATION ${healfft_package_dir})
write_basic_package_version_file(healfftConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/healfftConfigVersion.cmake DESTINATION ${healfft_package_dir})

file(RELATIVE_PATH healfft_pc_includedir ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/healfft.pc.in healfft.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/healfft.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(HEALFFT_MPI)
  # A program that calls only this library would not pass its own search path on to libhealfft.
  set_target_properties(healfft_mpi PROPERTIES INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS healfft_mpi EXPORT healfft_mpi INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(FILES include/healfft/healfft_mpi.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/healfft)
  install(EXPORT healfft_mpi NAMESPACE healfft:: FILE healfftMpiTargets.cmake DESTINATION ${healfft_package_dir})
  configure_file(cmake/healfft_mpi.pc.in healfft_mpi.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/healfft_mpi.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()
