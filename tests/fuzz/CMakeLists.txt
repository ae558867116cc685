# scripts/fuzz builds this with clang. Other builds only list the harness, for clang-tidy.
option(VOXCONE_FUZZ "Build the parsers' fuzzer, which needs clang" OFF)
add_executable(fuzz EXCLUDE_FROM_ALL fuzz.c)
foreach(property INCLUDE_DIRECTORIES COMPILE_DEFINITIONS LINK_LIBRARIES)
  get_property(value TARGET voxcone_objects PROPERTY ${property})
  set_target_properties(fuzz PROPERTIES ${property} "${value}")
endforeach()
if(NOT VOXCONE_FUZZ)
  return()
endif()

file(GLOB_RECURSE parsers CONFIGURE_DEPENDS ../../src/os/*.c ../../src/core/*.c ../../src/data/*.c
  ../../src/formats/*.c ../../src/store/*.c ../../src/job/options/*.c ../../src/job/metadata/*.c)
target_sources(fuzz PRIVATE ${parsers})
# The option table gathers the stages' options. The library serves those, without instrumentation.
target_link_libraries(fuzz PRIVATE voxcone_static)
target_include_directories(fuzz SYSTEM PRIVATE ${STB_INCLUDE_DIRS})
set(sanitize -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_options(fuzz PRIVATE ${sanitize} -gline-tables-only)
# The old kind of search path also serves the libraries' own needs.
target_link_options(fuzz PRIVATE ${sanitize} LINKER:--disable-new-dtags,--as-needed)
set_target_properties(fuzz PROPERTIES BUILD_RPATH "$ORIGIN/lib")
