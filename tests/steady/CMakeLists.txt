# Whole small jobs: a thousand in a row, several at once, and with each allocation failing.
add_library(steady_jobs STATIC EXCLUDE_FROM_ALL jobs.c inputs.c)
target_include_directories(steady_jobs PUBLIC ../unit)
target_link_libraries(steady_jobs PUBLIC test_support)
if(VOXCONE_HDF5 AND HDF5_FOUND)
  target_link_libraries(steady_jobs PUBLIC PkgConfig::HDF5)
  target_compile_definitions(steady_jobs PUBLIC VXC_HAS_HDF5)
endif()

# The linker sends our own calls of each function that ledger.c wraps through it.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ledger.c)
file(STRINGS ledger.c wrapped REGEX "^(WRAP|TAKES)\\(")
list(TRANSFORM wrapped REPLACE "^[A-Z]+\\(([A-Za-z0-9_]+).*" "LINKER:--wrap=\\1")
add_library(steady_ledger OBJECT EXCLUDE_FROM_ALL ledger.c)
target_link_libraries(steady_ledger PUBLIC steady_jobs)
target_link_options(steady_ledger INTERFACE ${wrapped})

foreach(name test_allocations test_leaks test_threads)
  add_executable(${name} EXCLUDE_FROM_ALL ${name}.c)
  target_link_libraries(${name} PRIVATE steady_jobs)
  add_dependencies(tests ${name})
  add_test(NAME ${name} COMMAND ${name})
endforeach()
# The ledger's lock would hide races, so test_threads goes without it.
target_link_libraries(test_allocations PRIVATE steady_ledger)
target_link_libraries(test_leaks PRIVATE steady_ledger)
set_tests_properties(test_allocations test_leaks PROPERTIES ENVIRONMENT VOXCONE_TARGETS=portable)

if(TARGET simulated_cuda)
  target_link_libraries(test_threads PRIVATE fftw3_threads fftw3f_threads)
  target_compile_definitions(test_threads PRIVATE HAS_SIMULATOR)
  set(folder ${CMAKE_BINARY_DIR}/simulator)
  add_simulated_test(simulated_allocations test_allocations VOXCONE_TARGETS=cuda-graph)
  # Its objects are counted exactly, so fewer plans will do.
  add_simulated_test(simulated_leaks test_leaks VOXCONE_TARGETS=cuda-graph VOXCONE_TEST_EVERY=5)
  foreach(executor capture graph)
    add_simulated_test(simulated_threads_${executor} test_threads VOXCONE_TARGETS=cuda-${executor})
  endforeach()
endif()
