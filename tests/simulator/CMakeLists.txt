# Stand-ins for NVIDIA's libraries, and the tests that run on them. control.h describes them.
enable_language(CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
pkg_check_modules(FFTW REQUIRED IMPORTED_TARGET fftw3 fftw3f)
find_file(CUFFT_HEADER cufft.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH REQUIRED)
file(STRINGS ${CUFFT_HEADER} line REGEX "define CUFFT_VER_MAJOR ")
string(REGEX MATCH "[0-9]+" fft_version "${line}")
set(folder ${CMAKE_BINARY_DIR}/simulator)

add_library(simulated_cuda SHARED EXCLUDE_FROM_ALL core.cpp device.cpp graphs.cpp kernels.cpp
  launch.cpp memory.cpp queue.cpp streams.cpp textures.cpp threads.cpp)
target_include_directories(simulated_cuda SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_include_directories(simulated_cuda PRIVATE ../../src)
target_link_libraries(simulated_cuda PRIVATE Threads::Threads)
set_target_properties(simulated_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
# Only the kernels and textures gain from more, and the rest would take twice as long to compile.
target_compile_options(simulated_cuda PUBLIC -O1)
# Without these, each fmaf and floorf would be a call. ccache would serve what -march=native makes
# to other processors.
if(NOT CMAKE_CROSSCOMPILING)
  include(CheckCSourceRuns)
  check_c_source_runs([[
    int main(void) { return !__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"); }
  ]] BUILDER_HAS_AVX2)
endif()
if(BUILDER_HAS_AVX2)
  set(vectors -mavx2 -mfma -ffp-contract=off)
endif()
set_source_files_properties(kernels.cpp textures.cpp threads.cpp PROPERTIES
  COMPILE_OPTIONS "-O2;${vectors};-fno-math-errno;-fno-strict-aliasing;-Wno-unknown-pragmas")

# ThreadSanitizer cannot follow the fibers that kernels run on. It still sees the lock and the copies.
if(VOXCONE_SANITIZE MATCHES thread)
  target_compile_options(simulated_cuda PUBLIC -fno-sanitize=thread)
endif()

add_library(simulated_cufft SHARED EXCLUDE_FROM_ALL fft.cpp)
target_link_libraries(simulated_cufft PRIVATE simulated_cuda PkgConfig::FFTW)
set_target_properties(simulated_cufft PROPERTIES OUTPUT_NAME cufft SOVERSION ${fft_version})

# The loader keeps an auditor apart from the program, where no sanitizer can serve it.
add_library(hide MODULE EXCLUDE_FROM_ALL hide.c)
target_compile_options(hide PRIVATE -fno-sanitize=all)
target_link_options(hide PRIVATE -fno-sanitize=all)

set_target_properties(simulated_cuda simulated_cufft hide PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${folder})
add_custom_target(simulator)
add_dependencies(simulator simulated_cuda simulated_cufft hide)
add_dependencies(tests simulator)

# Runs a program on the simulator, with any further arguments in its environment. It fails if the
# simulator reports misuse or a leak.
function(add_simulated_test name program)
  add_test(NAME ${name} COMMAND ${program})
  set_tests_properties(${name} PROPERTIES LABELS simulator FAIL_REGULAR_EXPRESSION "simulator: "
    ENVIRONMENT "LD_LIBRARY_PATH=${folder};${ARGN}")
endfunction()

add_library(simulator_support STATIC EXCLUDE_FROM_ALL support.c)
target_include_directories(simulator_support PUBLIC ../unit)
target_link_libraries(simulator_support PUBLIC test_support)
file(GLOB programs CONFIGURE_DEPENDS test_*.c)
foreach(program ${programs})
  get_filename_component(name ${program} NAME_WE)
  add_executable(${name} EXCLUDE_FROM_ALL ${program})
  target_link_libraries(${name} PRIVATE simulator_support)
  add_dependencies(${name} simulator)
  add_dependencies(tests ${name})
  add_simulated_test(${name} ${name})
endforeach()
# This one commits misuse on purpose, and counts the reports itself.
set_tests_properties(test_stand_in PROPERTIES FAIL_REGULAR_EXPRESSION "never freed")

foreach(executor streams capture graph)
  foreach(suite live plans resident)
    add_simulated_test(simulated_${suite}_${executor} test_${suite}
      VOXCONE_TARGETS=cuda-${executor})
  endforeach()
endforeach()
# Each executor takes the conformance suite once, and test_plans holds all three to the same bits.
add_simulated_test(simulated_conformance_graph test_conformance VOXCONE_TARGETS=cuda-graph)
add_simulated_test(simulated_conformance_capture test_conformance VOXCONE_TARGETS=cuda-capture)
add_simulated_test(simulated_conformance_no_textures test_conformance
  VOXCONE_TARGETS=cuda-streams VOXCONE_SIM_NO_TEXTURES=1)
# CUDA_ERROR_OUT_OF_MEMORY, as under WSL 2.
foreach(suite live projector)
  add_simulated_test(simulated_${suite}_no_pinning test_${suite} VOXCONE_TARGETS=cuda-graph
    VOXCONE_SIM_NO_PINNING=2)
endforeach()
add_simulated_test(simulated_projector test_projector VOXCONE_TARGETS=cuda-streams)
add_simulated_test(simulated_adjoint test_adjoint VOXCONE_TARGETS=cuda-graph)
add_simulated_test(simulated_tracer test_tracer VOXCONE_TARGETS=cuda-graph)
add_simulated_test(simulated_transpose test_transpose VOXCONE_TARGETS=cuda-streams)
add_simulated_test(simulated_slabs test_slabs VOXCONE_TARGETS=cuda-graph)
add_simulated_test(simulated_helix test_helix VOXCONE_TARGETS=cuda-graph)
add_simulated_test(simulated_footprint test_footprint VOXCONE_TARGETS=cuda-graph)
add_simulated_test(simulated_extents test_extents VOXCONE_TARGETS=cuda-graph)
add_simulated_test(simulated_draft test_draft VOXCONE_TARGETS=cuda-graph)
foreach(suite arrays batchnorm blur fft refusals resample)
  add_simulated_test(simulated_operations_${suite} test_operations_${suite}
    VOXCONE_TARGETS=cuda-streams)
endforeach()
add_simulated_test(simulated_operations_resample_no_textures test_operations_resample
  VOXCONE_TARGETS=cuda-streams VOXCONE_SIM_NO_TEXTURES=1)
