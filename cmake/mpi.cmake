# voxcone-mpi. Neither the library nor the voxcone program depends on MPI.
if(VOXCONE_MPI)
  find_package(MPI QUIET COMPONENTS C)
endif()
if(NOT VOXCONE_MPI OR NOT MPI_C_FOUND)
  message(STATUS "voxcone-mpi is left out: it needs MPI (libopenmpi-dev) and VOXCONE_MPI=ON")
  return()
endif()

file(GLOB mpi_sources CONFIGURE_DEPENDS apps/voxcone-mpi/*.c)
add_executable(voxcone-mpi ${mpi_sources})
target_link_libraries(voxcone-mpi PRIVATE voxcone_commands MPI::MPI_C)
