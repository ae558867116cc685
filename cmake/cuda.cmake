# The CUDA back end: kernels in one embedded fatbin, and an adapter that opens the driver at run time.
set(VOXCONE_CUDA_ARCHITECTURES "60;70;75;80;86;89;90;100;120" CACHE STRING
  "Compute capabilities to embed code for, of those that nvcc knows")
if(VOXCONE_CUDA)
  find_package(CUDAToolkit 12 QUIET)
endif()
if(NOT VOXCONE_CUDA OR NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE)
  message(STATUS "The CUDA back end is left out: it is switched off, or nvcc 12 or later was not found")
  return()
endif()

execute_process(COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} --list-gpu-code OUTPUT_VARIABLE known)
set(flags)
set(built)
foreach(architecture ${VOXCONE_CUDA_ARCHITECTURES})
  if(known MATCHES "sm_${architecture}\n")
    string(REGEX REPLACE "^90$" "90a" target ${architecture}) # which has the warpgroup instructions
    list(APPEND flags -gencode=arch=compute_${target},code=sm_${target})
    string(APPEND built "sm_${architecture} ")
    if(architecture LESS_EQUAL 90 OR NOT DEFINED portable)
      set(portable ${architecture})
    endif()
  endif()
endforeach()
# The driver compiles this PTX for any later card.
list(APPEND flags -gencode=arch=compute_${portable},code=compute_${portable})
string(APPEND built "and PTX")

set(image ${CMAKE_BINARY_DIR}/kernels.fatbin)
add_custom_command(OUTPUT ${image}
  COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -fatbin -std=c++17 -O3 --threads 0 ${flags}
    -Wno-deprecated-gpu-targets -I${PROJECT_SOURCE_DIR}/src
    $<$<BOOL:${VOXCONE_WERROR}>:--Werror=all-warnings>
    -o ${image} ${PROJECT_SOURCE_DIR}/src/device/kernels/module.cu
  DEPENDS ${kernel_sources}
  COMMENT "Compiling the kernels for ${built}"
  COMMAND_EXPAND_LISTS VERBATIM)
target_sources(voxcone_objects PRIVATE src/device/gpu/cuda/cuda.c ${image})
list(JOIN CUDAToolkit_INCLUDE_DIRS ";-isystem;" includes)
set_source_files_properties(src/device/gpu/cuda/cuda.c PROPERTIES
  OBJECT_DEPENDS ${image}
  COMPILE_OPTIONS "-isystem;${includes}"
  COMPILE_DEFINITIONS "VXC_CUDA_IMAGE=\"${image}\";VXC_CUDA_LIBRARIES=\"${CUDAToolkit_LIBRARY_DIR}\"")
set_property(SOURCE src/device/gpu/cuda/cuda.c src/device/gpu/gpu.c APPEND PROPERTY
  COMPILE_DEFINITIONS "VXC_CUDA_BUILT=\"${built}\"")
set(VOXCONE_HAS_CUDA ON)
