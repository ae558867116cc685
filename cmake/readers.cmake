# The libraries for FITS and for Zeiss files, if they are present. Without one, VXC_HAS_CFITSIO or
# VXC_HAS_OLECF is not defined, and such files are refused.
function(add_reader name files)
  option(VOXCONE_${name} "Read ${files} files, if the library is found" ON)
  if(VOXCONE_${name})
    pkg_check_modules(${name} IMPORTED_TARGET ${ARGN})
  endif()
  if(VOXCONE_${name} AND ${name}_FOUND)
    target_link_libraries(voxcone_objects PUBLIC PkgConfig::${name})
    target_compile_definitions(voxcone_objects PUBLIC VXC_HAS_${name})
  else()
    message(STATUS "${files} files are left out: a library was not found, or VOXCONE_${name} is off")
  endif()
endfunction()

add_reader(CFITSIO FITS cfitsio)
add_reader(OLECF Zeiss libolecf libbfio) # the first one's header includes the second's
