# The installed package: healfft::healfft, and healfft::mpi for a project that asks for the component mpi.
# Every dependency of libhealfft is private to it.
include("${CMAKE_CURRENT_LIST_DIR}/healfftTargets.cmake")

if(";${healfft_FIND_COMPONENTS};" MATCHES ";mpi;" AND EXISTS "${CMAKE_CURRENT_LIST_DIR}/healfftMpiTargets.cmake")
  find_package(MPI QUIET)
  if(MPI_FOUND)
    include("${CMAKE_CURRENT_LIST_DIR}/healfftMpiTargets.cmake")
    foreach(healfft_language C CXX Fortran)
      if(TARGET MPI::MPI_${healfft_language})
        set_property(TARGET healfft::mpi APPEND PROPERTY INTERFACE_LINK_LIBRARIES MPI::MPI_${healfft_language})
      endif()
    endforeach()
    set(healfft_mpi_FOUND TRUE)
  endif()
endif()

foreach(healfft_component ${healfft_FIND_COMPONENTS})
  if(healfft_FIND_REQUIRED_${healfft_component} AND NOT healfft_${healfft_component}_FOUND)
    set(healfft_FOUND FALSE)
    set(healfft_NOT_FOUND_MESSAGE "component ${healfft_component} is not installed, or a package that it needs is missing")
  endif()
endforeach()
