# Stand-ins for ROCm's libraries that run on CUDA, in a folder for each version of HIP. To use one:
#   VOXCONE_HIP_VERSION=6 LD_LIBRARY_PATH=BUILD/tests/hip_on_cuda/6 voxcone devices
set(cuda_image ${CMAKE_BINARY_DIR}/kernels.fatbin)
set_source_files_properties(${cuda_image} PROPERTIES GENERATED ON)
set_source_files_properties(device.c PROPERTIES OBJECT_DEPENDS ${cuda_image})

function(voxcone_stand_in target name version major)
  add_library(${target} SHARED EXCLUDE_FROM_ALL ${ARGN}
    ../../src/os/library.c ../../src/core/text.c)
  target_include_directories(${target} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_definitions(${target} PRIVATE
    VXC_CUDA_IMAGE="${cuda_image}" VXC_CUDA_LIBRARIES="${CUDAToolkit_LIBRARY_DIR}")
  target_include_directories(${target} PRIVATE ../../include ../../src)
  target_link_libraries(${target} PRIVATE Threads::Threads m ${CMAKE_DL_LIBS})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SUFFIX .so.${version}
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${major} SKIP_BUILD_RPATH ON)
  add_dependencies(${target} voxcone_objects)
  add_dependencies(tests ${target})
endfunction()

add_executable(test_hip_device EXCLUDE_FROM_ALL test_hip_device.c)
target_include_directories(test_hip_device PRIVATE ../unit)
target_link_libraries(test_hip_device PRIVATE test_support)
add_dependencies(tests test_hip_device)

foreach(major ${VOXCONE_HIP_VERSIONS})
  voxcone_stand_in(hip${major}_on_cuda amdhip64 ${major} ${major}
    device.c streams.c $<$<VERSION_GREATER:${major},5>:graphs.c>)
  target_link_libraries(hip${major}_on_cuda PRIVATE hip${major}_headers)

  # Like the real one, it is linked to its runtime, which the adapter checks.
  voxcone_stand_in(hipfft${major}_on_cuda hipfft 0 ${major} fft.c)
  target_link_libraries(hipfft${major}_on_cuda PRIVATE hip${major}_on_cuda)

  if(TARGET simulated_cuda)
    set(environment VOXCONE_HIP_VERSION=${major}
      LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR}/${major}:${CMAKE_BINARY_DIR}/simulator)
    # The second holds every executor to the bits of the first.
    add_simulated_test(hip${major}_conformance test_conformance ${environment}
      VOXCONE_TARGETS=hip-streams)
    add_simulated_test(hip${major}_plans test_plans ${environment}
      VOXCONE_TARGETS=hip-streams,hip-capture,hip-graph)
    add_simulated_test(hip${major}_conformance_no_textures test_conformance ${environment}
      VOXCONE_TARGETS=hip-streams HIP_ON_CUDA_TEXTURES=none)
    add_simulated_test(hip${major}_projector test_projector ${environment} VOXCONE_TARGETS=hip-streams)
    add_simulated_test(hip${major}_device test_hip_device ${environment})
    foreach(suite arrays batchnorm blur fft resample)
      add_simulated_test(hip${major}_operations_${suite} test_operations_${suite} ${environment}
        VOXCONE_TARGETS=hip-streams)
    endforeach()
    foreach(textures none unfiltered)
      add_simulated_test(hip${major}_operations_resample_${textures} test_operations_resample
        ${environment} VOXCONE_TARGETS=hip-streams HIP_ON_CUDA_TEXTURES=${textures})
      add_simulated_test(hip${major}_device_${textures} test_hip_device ${environment}
        HIP_ON_CUDA_TEXTURES=${textures})
    endforeach()
  endif()
endforeach()
