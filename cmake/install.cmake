# The program, both libraries, the public headers and a pkg-config file.
include(GNUInstallDirs)
install(TARGETS voxcone voxcone_shared voxcone_static)
if(TARGET voxcone-mpi)
  # A cluster's MPI is seldom on the loader's own path.
  set_target_properties(voxcone-mpi PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS voxcone-mpi)
endif()
install(DIRECTORY include/voxcone TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

# Paths relative to the file itself stay right under `cmake --install --prefix`, or after a move.
file(RELATIVE_PATH pc_to_includes
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/voxcone.pc.in voxcone.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/voxcone.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
