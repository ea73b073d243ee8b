function(healfft_example target source)
  add_executable(${target} ${source})
  target_link_libraries(${target} PRIVATE healfft::healfft ${ARGN})
  healfft_warnings(${target})
endfunction()

healfft_example(healfft_demo demo.cpp)
healfft_example(power_spectrum power_spectrum.cpp)
healfft_example(masked_skies masked_skies.cpp)
healfft_example(shallow_water shallow_water.cpp)

if(HEALFFT_CUDA)
  target_link_libraries(healfft_demo PRIVATE CUDA::cudart_static)
  target_compile_definitions(healfft_demo PRIVATE DEMO_WITH_CUDA)
  healfft_example(analyse_on_gpu analyse_on_gpu.c CUDA::cudart_static)
endif()

if(HEALFFT_MPI)
  healfft_example(split_sky split_sky.c healfft::mpi m)
endif()

if(HEALFFT_FORTRAN)
  healfft_example(healpix_arrays healpix_arrays.f90 healfft::fortran)
endif()
