# Another project, which scripts/check-install builds against an installed Voxcone.
cmake_minimum_required(VERSION 3.20)
project(client LANGUAGES C)
find_package(voxcone 0.1 REQUIRED)
add_executable(reconstruct ../../examples/reconstruct.c)
target_link_libraries(reconstruct PRIVATE voxcone::voxcone)
