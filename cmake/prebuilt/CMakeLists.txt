# Stands in for the project, so that a wheel can be made of a finished build: see scripts/build-wheel.
cmake_minimum_required(VERSION 3.20)
project(voxcone_prebuilt LANGUAGES NONE)
add_custom_target(voxcone)
add_custom_target(voxcone_shared)
install(SCRIPT "${VOXCONE_BUILD}/cmake_install.cmake" COMPONENT python)
