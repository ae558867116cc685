# The module that reads DICOM files, if DCMTK is present. The library looks for it in its own folder,
# and the program there or in the folder of libraries. Writing DICOM needs none of this.
option(VOXCONE_DICOM "Read DICOM files, if DCMTK is found" ON)
include(GNUInstallDirs)
set(dicom_module voxcone-dicom-${version})
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
target_compile_definitions(voxcone_objects PRIVATE VXC_BIN_TO_LIB="${bin_to_lib}")
# Debian's descriptions of DCMTK, for CMake and for pkg-config, ask for packages that it does not need.
find_path(DCMTK_HEADERS dcmtk/dcmjpls/djdecode.h)
find_library(DCMTK_LIBRARY dcmdata)
if(NOT VOXCONE_DICOM OR NOT DCMTK_HEADERS OR NOT DCMTK_LIBRARY)
  message(STATUS "DICOM input is left out: DCMTK was not found, or VOXCONE_DICOM is off")
  return()
endif()

enable_language(CXX)
add_library(voxcone_dicom MODULE src/formats/dicom/module.cpp)
set_target_properties(voxcone_dicom PROPERTIES PREFIX "" OUTPUT_NAME ${dicom_module}
  CXX_STANDARD 17 CXX_EXTENSIONS OFF CXX_VISIBILITY_PRESET hidden)
target_include_directories(voxcone_dicom PRIVATE src)
target_include_directories(voxcone_dicom SYSTEM PRIVATE ${DCMTK_HEADERS})
get_filename_component(dcmtk_folder ${DCMTK_LIBRARY} DIRECTORY)
target_link_directories(voxcone_dicom PRIVATE ${dcmtk_folder})
target_link_libraries(voxcone_dicom PRIVATE dcmjpeg dcmjpls dcmdata oflog ofstd)
add_dependencies(voxcone voxcone_dicom)
add_dependencies(voxcone_shared voxcone_dicom)
install(TARGETS voxcone_dicom LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT main)
install(TARGETS voxcone_dicom LIBRARY DESTINATION voxcone COMPONENT python EXCLUDE_FROM_ALL)
