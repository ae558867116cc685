# The HIP back end. Structs differ between major versions of the runtime, so each version that is
# found gets an adapter of its own, with kernels from its own compiler.
set(VOXCONE_ROCM "" CACHE STRING "Prefixes of ROCm to search before /opt/rocm and /usr")
set(VOXCONE_HIP5_ARCHITECTURES "gfx90a;gfx1030" CACHE STRING "Cards to embed code for with HIP 5")
set(VOXCONE_HIP6_ARCHITECTURES "gfx90a;gfx1030;gfx942;gfx1100" CACHE STRING
  "Cards to embed code for with HIP 6")
set(VOXCONE_HIP7_ARCHITECTURES "${VOXCONE_HIP6_ARCHITECTURES}" CACHE STRING
  "Cards to embed code for with HIP 7")
if(NOT VOXCONE_HIP)
  message(STATUS "The HIP back end is left out: it is switched off")
  return()
endif()

# Sets `prefix` to the first that has this version's headers and compiler, and `compiler` to that.
# Headers of HIP 7 may also lie alone in a prefix's folder hip7, and then `compiler` is empty.
function(voxcone_find_hip major)
  set(prefix "" PARENT_SCOPE)
  foreach(place ${VOXCONE_ROCM} /opt/rocm /usr)
    get_filename_component(place ${place} ABSOLUTE BASE_DIR ${PROJECT_SOURCE_DIR})
    set(matches)
    if(EXISTS ${place}/include/hip/hip_version.h)
      file(STRINGS ${place}/include/hip/hip_version.h matches REGEX "HIP_VERSION_MAJOR ${major}$")
    endif()
    set(candidates bin/hipcc)
    if(major GREATER 5)
      set(candidates lib/libhiprtc.so lib64/libhiprtc.so lib/${CMAKE_LIBRARY_ARCHITECTURE}/libhiprtc.so)
    endif()
    foreach(candidate ${candidates})
      if(matches AND EXISTS ${place}/${candidate})
        set(prefix ${place} PARENT_SCOPE)
        set(compiler ${place}/${candidate} PARENT_SCOPE)
        return()
      endif()
    endforeach()
    if(major EQUAL 7 AND TARGET hip6 AND EXISTS ${place}/hip7/include/hip/hip_version.h)
      set(prefix ${place}/hip7 PARENT_SCOPE)
      set(compiler "" PARENT_SCOPE)
      return()
    endif()
  endforeach()
endfunction()

# Sets `images` to a code object for each architecture.
function(voxcone_compile_hip major folder)
  set(source ${PROJECT_SOURCE_DIR}/src/device/kernels/module.cu)
  set(flags -std=c++17 -O3 -I${PROJECT_SOURCE_DIR}/src $<$<BOOL:${VOXCONE_WERROR}>:-Werror>)
  if(major GREATER 5)
    set(compiler_target hiprtc${major})
    add_executable(${compiler_target} cmake/hiprtc.c)
    target_link_libraries(${compiler_target} PRIVATE hip${major}_headers ${compiler})
    target_compile_options(${compiler_target} PRIVATE -fno-sanitize=all)
    target_link_options(${compiler_target} PRIVATE -fno-sanitize=all LINKER:--allow-shlib-undefined)
  endif()
  set(images)
  foreach(architecture ${VOXCONE_HIP${major}_ARCHITECTURES})
    set(image ${folder}/${architecture}.co)
    set(command ${compiler} --genco ${source} -o ${image})
    if(compiler_target)
      set(command ${compiler_target} ${source} ${image})
    endif()
    add_custom_command(OUTPUT ${image}
      COMMAND ${command} --offload-arch=${architecture} ${flags}
      DEPENDS ${kernel_sources} ${compiler_target}
      COMMENT "Compiling the kernels for ${architecture} with HIP ${major}"
      COMMAND_EXPAND_LISTS VERBATIM)
    list(APPEND images ${image})
  endforeach()
  set(images ${images} PARENT_SCOPE)
endfunction()

set(VOXCONE_HIP_VERSIONS)
set(built)
foreach(major 5 6 7)
  voxcone_find_hip(${major})
  if(NOT prefix OR NOT VOXCONE_HIP${major}_ARCHITECTURES)
    message(STATUS "HIP ${major} is left out: its headers and compiler were not found "
      "(see VOXCONE_ROCM), or it has no architectures")
    continue()
  endif()
  add_library(hip${major}_headers INTERFACE)
  target_include_directories(hip${major}_headers SYSTEM INTERFACE ${prefix}/include)
  target_compile_definitions(hip${major}_headers INTERFACE __HIP_PLATFORM_AMD__)

  set(folder ${CMAKE_BINARY_DIR}/hip${major})
  set(image_folder ${folder})
  set(libraries ${prefix}/lib)
  if(compiler)
    voxcone_compile_hip(${major} ${folder})
  else() # HIP 7 loads the code objects of HIP 6, which `images` still lists
    set(VOXCONE_HIP7_ARCHITECTURES ${VOXCONE_HIP6_ARCHITECTURES})
    set(image_folder ${CMAKE_BINARY_DIR}/hip6)
    set(libraries /opt/rocm/lib)
  endif()
  list(JOIN VOXCONE_HIP${major}_ARCHITECTURES " " names)
  list(JOIN VOXCONE_HIP${major}_ARCHITECTURES ") X(" entries)
  file(CONFIGURE OUTPUT ${folder}/hip_build.h CONTENT [[
#include "hip_images.h"
#define VXC_HIP_ARCHITECTURES(X) X(${entries})
#define VXC_HIP_NAMES "${names}"
#define VXC_HIP_IMAGES "${image_folder}"
#define VXC_HIP_LIBRARIES "${libraries}"
]])
  add_library(hip${major} OBJECT src/device/gpu/hip/hip.c ${images})
  if(NOT compiler)
    add_dependencies(hip7 hip6)
  endif()
  target_include_directories(hip${major} PRIVATE include src ${folder})
  target_link_libraries(hip${major} PRIVATE hip${major}_headers)
  # OBJECT_DEPENDS would serve both versions at once, so a header stands in for the embedded files.
  add_custom_command(OUTPUT ${folder}/hip_images.h
    COMMAND ${CMAKE_COMMAND} -E touch ${folder}/hip_images.h DEPENDS ${images} COMMENT "" VERBATIM)
  target_sources(hip${major} PRIVATE ${folder}/hip_images.h)
  target_sources(voxcone_objects INTERFACE $<TARGET_OBJECTS:hip${major}>)
  set_property(SOURCE src/device/gpu/hip/choice.c APPEND PROPERTY COMPILE_DEFINITIONS VXC_HIP_${major})
  list(APPEND VOXCONE_HIP_VERSIONS ${major})
  list(PREPEND built "HIP ${major} on ${names}")
  message(STATUS "HIP ${major} is built for ${names}, from ${prefix}")
endforeach()

if(NOT VOXCONE_HIP_VERSIONS)
  message(STATUS "The HIP back end is left out: no version of HIP was found")
  return()
endif()
list(JOIN built ", " built)
target_sources(voxcone_objects PRIVATE src/device/gpu/hip/choice.c src/device/gpu/hip/probe.c src/device/gpu/hip/replay.c)
set_property(SOURCE src/device/gpu/hip/choice.c src/device/gpu/gpu.c APPEND PROPERTY
  COMPILE_DEFINITIONS "VXC_HIP_BUILT=\"${built}\"")
