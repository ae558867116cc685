add_subdirectory(fuzz)

# Each tests/unit/test_*.c is one cmocka program; the other files there serve all of them.
pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
if(NOT CMOCKA_FOUND)
  message(STATUS "The C tests are left out: cmocka was not found")
  return()
endif()

add_custom_target(tests)
add_subdirectory(faults)
file(GLOB programs CONFIGURE_DEPENDS unit/test_*.c)
file(GLOB support CONFIGURE_DEPENDS unit/*.c)
list(FILTER support EXCLUDE REGEX "/test_[^/]*$")
add_library(test_support STATIC EXCLUDE_FROM_ALL ${support})
target_include_directories(test_support PUBLIC ../src)
target_link_libraries(test_support PUBLIC voxcone_static PkgConfig::CMOCKA PkgConfig::LIBRARIES m)
foreach(program ${programs})
  get_filename_component(name ${program} NAME_WE)
  add_executable(${name} EXCLUDE_FROM_ALL ${program})
  target_link_libraries(${name} PRIVATE test_support)
  add_dependencies(tests ${name})
  add_test(NAME ${name} COMMAND ${name})
endforeach()

if(VOXCONE_HAS_CUDA)
  add_subdirectory(simulator)
  add_subdirectory(hip_on_cuda) # after the simulator, on which its tests run
endif()
add_subdirectory(steady) # which uses the simulator, if there is one
