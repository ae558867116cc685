cmake_minimum_required(VERSION 3.20)
file(STRINGS include/voxcone/core.h version_line REGEX "define VXC_VERSION ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(voxcone VERSION ${version} LANGUAGES C)

option(VOXCONE_CUDA "Build the CUDA back end, if nvcc is found" ON)
option(VOXCONE_HIP "Build the HIP back end, if ROCm 5, 6 or 7 is found" ON)
option(VOXCONE_MPI "Build voxcone-mpi, if MPI is found" ON)
option(VOXCONE_WERROR "Treat warnings as errors" OFF)
set(VOXCONE_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_C_COMPILER_LAUNCHER ${CCACHE})
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
add_compile_options(-Wall -Wextra -Wshadow -Wno-unused-parameter -Wno-missing-field-initializers
  $<$<COMPILE_LANGUAGE:C>:-Wmissing-prototypes> $<$<BOOL:${VOXCONE_WERROR}>:-Werror>)
if(VOXCONE_SANITIZE)
  add_compile_options(-g1 -fsanitize=${VOXCONE_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${VOXCONE_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET fftw3 fftw3f libtiff-4>=4.5 libpng
  jansson expat)
pkg_check_modules(STB REQUIRED stb) # only its headers: the BMP writer is compiled in
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

# The library. Instruction sets and GPU vendors add their own files below.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
list(FILTER sources EXCLUDE REGEX "/src/device/(cpu/x86|gpu/cuda|gpu/hip)/")
add_library(voxcone_objects OBJECT ${sources})
target_include_directories(voxcone_objects PUBLIC include src)
target_include_directories(voxcone_objects SYSTEM PRIVATE ${STB_INCLUDE_DIRS})
target_link_libraries(voxcone_objects PUBLIC PkgConfig::LIBRARIES Threads::Threads m ${CMAKE_DL_LIBS})
# Neither changes a result; without them, loops that take roots or compare floats stay scalar.
target_compile_options(voxcone_objects PRIVATE -fno-math-errno -fno-trapping-math)

include(cmake/hdf5.cmake)
include(cmake/page.cmake)
include(cmake/readers.cmake)
include(cmake/x86.cmake)
include(cmake/kernels.cmake)
include(cmake/cuda.cmake)
include(cmake/hip.cmake)

foreach(kind SHARED STATIC)
  string(TOLOWER voxcone_${kind} target)
  add_library(${target} ${kind})
  target_link_libraries(${target} PRIVATE voxcone_objects)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME voxcone)
endforeach()
set_target_properties(voxcone_shared PROPERTIES VERSION ${version} SOVERSION 0 EXPORT_NAME voxcone)

# The program sees only the public headers.
file(GLOB program_sources CONFIGURE_DEPENDS apps/voxcone/*.c)
list(FILTER program_sources EXCLUDE REGEX "/main\\.c$")
add_library(voxcone_commands STATIC ${program_sources})
target_link_libraries(voxcone_commands PUBLIC voxcone_static PkgConfig::JANSSON)
add_executable(voxcone apps/voxcone/main.c)
target_link_libraries(voxcone PRIVATE voxcone_commands)
include(cmake/mpi.cmake)

file(GLOB examples CONFIGURE_DEPENDS examples/*.c)
foreach(example ${examples})
  get_filename_component(name ${example} NAME_WE)
  add_executable(example_${name} ${example})
  target_link_libraries(example_${name} PRIVATE voxcone_shared m)
endforeach()

include(cmake/install.cmake)
include(cmake/python.cmake)
include(cmake/package.cmake)

enable_testing()
add_subdirectory(tests)
