# The compiled parts of the Python package. pip runs this through scikit-build-core; the C build never does.
cmake_minimum_required(VERSION 3.22...3.25)
project(healfft_python LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(HEALFFT_LIBRARY "" CACHE FILEPATH "A built libhealfft.so of this version, to package instead of building one")

# A process holds one libstdc++, and loading the system's would break conda's packages, which need a newer one. libgcc
# stays shared, since glibc ends a thread through it.
option(HEALFFT_PRIVATE_LIBSTDCXX "Link a hidden copy of libstdc++" ON)
if(HEALFFT_PRIVATE_LIBSTDCXX)
  add_link_options(-static-libstdc++ LINKER:--exclude-libs=ALL)
endif()

if(HEALFFT_LIBRARY)
  file(REAL_PATH ${HEALFFT_LIBRARY} library_file)
  add_library(healfft SHARED IMPORTED)
  set_target_properties(healfft PROPERTIES IMPORTED_LOCATION ${library_file}
                                           INTERFACE_INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/../include)
  install(PROGRAMS ${library_file} DESTINATION healfft RENAME libhealfft.so.0)
  get_filename_component(library_folder ${library_file} DIRECTORY)
  file(REAL_PATH ${library_folder}/libhealfft_mpi.so.0 mpi_library_file)
  install(PROGRAMS ${mpi_library_file} DESTINATION healfft RENAME libhealfft_mpi.so.0 OPTIONAL)
else()
  option(HEALFFT_FETCH_FMT "Download fmt if it is not installed" ON)
  if(DEFINED ENV{MPICC}) # as when pip builds mpi4py
    set(MPI_C_COMPILER $ENV{MPICC} CACHE FILEPATH "MPI compiler for C")
  endif()
  find_package(MPI QUIET COMPONENTS C)
  option(HEALFFT_MPI "Build libhealfft_mpi, for healfft.mpi" ${MPI_C_FOUND})
  add_subdirectory(.. library EXCLUDE_FROM_ALL)
  # A wheel holds no links, so the file takes the soname. NVIDIA's own wheels put cuFFT in one of these folders.
  set_property(TARGET healfft PROPERTY VERSION)
  set_property(TARGET healfft PROPERTY INSTALL_RPATH $ORIGIN/../nvidia/cu13/lib $ORIGIN/../nvidia/cufft/lib)
  install(TARGETS healfft LIBRARY DESTINATION healfft NAMELINK_SKIP)
  if(HEALFFT_MPI)
    set_property(TARGET healfft_mpi PROPERTY VERSION)
    set_property(TARGET healfft_mpi PROPERTY EXCLUDE_FROM_ALL OFF)
    install(TARGETS healfft_mpi LIBRARY DESTINATION healfft NAMELINK_SKIP)
  endif()
endif()

find_package(Python 3.11 COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
if(NOT Python_FOUND)
  message(FATAL_ERROR "The headers of Python 3.11 or later were not found. Install python3-dev on Debian and Ubuntu or "
                      "python3-devel on Fedora, or use conda-forge's Python, which has them.")
endif()

# Sets `result` to the folder of an installed Python package, without importing it.
function(healfft_python_package package result)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c
            "import importlib.util as u; print(u.find_spec('${package}').submodule_search_locations[0])"
    OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE RESULT_VARIABLE failed ERROR_QUIET)
  if(failed)
    message(FATAL_ERROR "Building the Python package needs ${package}, which ${Python_EXECUTABLE} does not have")
  endif()
  set(${result} ${folder} PARENT_SCOPE)
endfunction()

healfft_python_package(nanobind nanobind_folder)
find_package(nanobind CONFIG REQUIRED PATHS ${nanobind_folder}/cmake NO_DEFAULT_PATH)
file(GLOB generator ${PROJECT_SOURCE_DIR}/../scripts/bindings/*.py)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/../include/healfft/*.h)
add_custom_command(
  OUTPUT definitions.inc
  COMMAND ${Python_EXECUTABLE} -B -m scripts.bindings --native ${PROJECT_BINARY_DIR}/definitions.inc
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/..
  DEPENDS ${generator} ${headers})
add_custom_command(
  OUTPUT xla_functions.inc
  COMMAND ${Python_EXECUTABLE} -B -m scripts.bindings.xla ${PROJECT_BINARY_DIR}/xla_functions.inc
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/..
  DEPENDS ${generator} ${headers})
nanobind_add_module(_native STABLE_ABI NB_SUPPRESS_WARNINGS native/module.cpp native/description.cpp native/gil.cpp
                    native/split_plans.cpp native/xla_handlers.cpp definitions.inc xla_functions.inc)
target_include_directories(_native PRIVATE ${PROJECT_BINARY_DIR})
# Other packages' nanobind modules would otherwise share translators of exceptions with this one, across two runtimes.
target_compile_definitions(_native PRIVATE NB_DOMAIN=healfft)

# XLA's FFI is header-only, so the module links nothing of JAX's.
if(NOT XLA_FFI_INCLUDE_DIR)
  healfft_python_package(jaxlib jaxlib_folder)
  set(XLA_FFI_INCLUDE_DIR ${jaxlib_folder}/include)
endif()
target_include_directories(_native SYSTEM PRIVATE ${XLA_FFI_INCLUDE_DIR})

target_link_libraries(_native PRIVATE healfft ${CMAKE_DL_LIBS})
target_compile_options(_native PRIVATE -Wall -Wextra)
set_target_properties(_native PROPERTIES INSTALL_RPATH $ORIGIN)
install(TARGETS _native LIBRARY DESTINATION healfft)
