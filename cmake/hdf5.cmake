# HDF5, if it is present. Without it VXC_HAS_HDF5 is not defined, and such files are refused.
option(VOXCONE_HDF5 "Read and write HDF5 files, if the library is found" ON)
if(VOXCONE_HDF5)
  pkg_check_modules(HDF5 IMPORTED_TARGET hdf5>=1.10)
endif()
if(NOT VOXCONE_HDF5 OR NOT HDF5_FOUND)
  message(STATUS "HDF5 files are left out: the library was not found, or VOXCONE_HDF5 is off")
  return()
endif()

target_link_libraries(voxcone_objects PUBLIC PkgConfig::HDF5)
target_compile_definitions(voxcone_objects PUBLIC VXC_HAS_HDF5)
