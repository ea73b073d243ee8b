# Static, since it belongs to one compiler, as its module files do. The object of healfft_mpi needs no MPI to compile,
# and only a program that uses it must link healfft::mpi.
find_package(OpenMP REQUIRED COMPONENTS Fortran)

add_library(healfft_fortran STATIC strings.f90 generated/healfft_header.f90 generated/healfft_mpi_header.f90 healfft.f90
                                   healfft_mpi.f90 plan_cache.f90 alm_job.f90 alm_tools.f90)
add_library(healfft::fortran ALIAS healfft_fortran)
set(modules ${CMAKE_CURRENT_BINARY_DIR}/modules)
target_include_directories(healfft_fortran PUBLIC $<BUILD_INTERFACE:${modules}>)
target_link_libraries(healfft_fortran PUBLIC healfft PRIVATE OpenMP::OpenMP_Fortran)
set_target_properties(healfft_fortran PROPERTIES Fortran_MODULE_DIRECTORY ${modules} POSITION_INDEPENDENT_CODE ON
                                                 EXPORT_NAME fortran)
healfft_warnings(healfft_fortran)

# A folder of their own: pkg-config and CMake leave out -I/usr/include, where gfortran looks for no module.
set(module_dir ${CMAKE_INSTALL_INCLUDEDIR}/healfft/fortran)
install(TARGETS healfft_fortran EXPORT healfft_fortran INCLUDES DESTINATION ${module_dir})
install(DIRECTORY ${modules}/ DESTINATION ${module_dir})
install(EXPORT healfft_fortran NAMESPACE healfft:: FILE healfftFortranTargets.cmake DESTINATION ${healfft_package_dir})
list(TRANSFORM OpenMP_Fortran_LIB_NAMES PREPEND -l OUTPUT_VARIABLE healfft_pc_openmp)
list(JOIN healfft_pc_openmp " " healfft_pc_openmp) # -fopenmp would turn on the program's own directives.
configure_file(${PROJECT_SOURCE_DIR}/cmake/healfft_fortran.pc.in healfft_fortran.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/healfft_fortran.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
