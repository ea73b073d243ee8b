# healfft, the shared library, is healfft_capi over healfft_core. Tests that reach inside link those two.
include(Fmt)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)

file(GLOB core_sources CONFIGURE_DEPENDS src/base/*.cpp src/grid/*.cpp src/points/*.cpp src/legendre/*.cpp
     src/transform/*.cpp src/spectra/*.cpp src/pixels/*.cpp src/coupling/*.cpp src/split/*.cpp)
add_library(healfft_core STATIC ${core_sources})
target_include_directories(healfft_core PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(healfft_core PUBLIC healfft_fmt Threads::Threads PRIVATE OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
target_compile_options(healfft_core PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-math-errno>)
set_target_properties(healfft_core PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden
                                              CUDA_VISIBILITY_PRESET hidden)
healfft_warnings(healfft_core)

if(HEALFFT_CPU)
  include(Fftw)
  file(GLOB cpu_sources CONFIGURE_DEPENDS src/cpu/*.cpp)
  target_sources(healfft_core PRIVATE ${cpu_sources})
  set_source_files_properties(${cpu_sources} PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)
  target_link_libraries(healfft_core PRIVATE healfft_fftw)
  target_compile_definitions(healfft_core PUBLIC HEALFFT_WITH_CPU)
endif()

if(HEALFFT_CUDA)
  file(GLOB cuda_sources CONFIGURE_DEPENDS src/cuda/*.cpp kernels/*/*.cu)
  target_sources(healfft_core PRIVATE ${cuda_sources})
  target_compile_options(healfft_core PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>)
  # A private, static runtime keeps its last-error state apart from the caller's.
  target_link_libraries(healfft_core PRIVATE CUDA::cudart_static)
  # cuFFT is loaded at run time. As a link directory, its folder goes into the run path unless the loader knows it.
  get_filename_component(cufft_folder ${CUDA_cufft_LIBRARY} DIRECTORY)
  target_link_directories(healfft_core INTERFACE ${cufft_folder})
  target_compile_definitions(healfft_core PUBLIC HEALFFT_WITH_CUDA)
endif()

file(GLOB capi_sources CONFIGURE_DEPENDS capi/*.cpp)
add_library(healfft_capi OBJECT ${capi_sources})
target_link_libraries(healfft_capi PUBLIC healfft_core)
target_compile_definitions(healfft_capi PRIVATE HEALFFT_MPI_OMIT_MPI_H)
set_target_properties(healfft_capi PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
healfft_warnings(healfft_capi)

add_library(healfft SHARED)
add_library(healfft::healfft ALIAS healfft)
target_include_directories(healfft PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
# For healfft.hpp. CMake refuses a C++ feature in a folder that has not enabled C++.
target_compile_features(healfft INTERFACE $<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_20>)
target_link_libraries(healfft PRIVATE healfft_capi)
target_link_options(healfft PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/capi/exports.map)
set_target_properties(healfft PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                                         LINK_DEPENDS ${PROJECT_SOURCE_DIR}/capi/exports.map)

# healfft_mpi only supplies the collectives; see capi/split_interface.hpp.
if(HEALFFT_MPI)
  file(GLOB mpi_sources CONFIGURE_DEPENDS mpi/*.cpp)
  add_library(healfft_mpi SHARED ${mpi_sources})
  add_library(healfft::mpi ALIAS healfft_mpi)
  target_include_directories(healfft_mpi PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(healfft_mpi PUBLIC healfft $<BUILD_INTERFACE:MPI::MPI_C> PRIVATE healfft_fmt)
  # The C library has none of MPI's old C++ bindings.
  target_compile_definitions(healfft_mpi PUBLIC $<BUILD_INTERFACE:OMPI_SKIP_MPICXX> $<BUILD_INTERFACE:MPICH_SKIP_MPICXX>)
  target_link_options(healfft_mpi PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/capi/exports.map)
  set_target_properties(healfft_mpi PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} EXPORT_NAME mpi
                                               LINK_DEPENDS ${PROJECT_SOURCE_DIR}/capi/exports.map)
  healfft_warnings(healfft_mpi)
endif()
