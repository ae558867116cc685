# scripts/fuzz builds this with clang. Other builds only list the harness, for clang-tidy.
option(VOXCONE_FUZZ "Build the parsers' fuzzer, which needs clang" OFF)
add_executable(fuzz EXCLUDE_FROM_ALL fuzz.c)
foreach(property INCLUDE_DIRECTORIES COMPILE_DEFINITIONS LINK_LIBRARIES)
  get_target_property(value voxcone_objects ${property})
  set_target_properties(fuzz PROPERTIES ${property} "${value}")
endforeach()
if(NOT VOXCONE_FUZZ)
  return()
endif()

file(GLOB parsers CONFIGURE_DEPENDS ../../src/base/*.c ../../src/io/*.c)
target_sources(fuzz PRIVATE ${parsers})
target_include_directories(fuzz SYSTEM PRIVATE ${STB_INCLUDE_DIRS})
set(sanitize -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_options(fuzz PRIVATE ${sanitize} -gline-tables-only)
# The old kind of search path also serves the libraries' own needs.
target_link_options(fuzz PRIVATE ${sanitize} LINKER:--disable-new-dtags,--as-needed)
set_target_properties(fuzz PROPERTIES BUILD_RPATH "$ORIGIN/lib")
