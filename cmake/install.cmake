# What `make install` installs. No file names the prefix, so the tree can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME main)

install(TARGETS voxcone voxcone_static)
install(TARGETS voxcone_shared EXPORT voxcone INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
if(TARGET voxcone-mpi)
  # A cluster's MPI is seldom on the loader's own path.
  set_target_properties(voxcone-mpi PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS voxcone-mpi COMPONENT mpi)
endif()
install(DIRECTORY include/voxcone TYPE INCLUDE)
install(FILES LICENSE TYPE DOC RENAME copyright)

# `make docs` writes these two, so that installing needs neither Python nor a program that runs here.
install(FILES packaging/voxcone.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES packaging/completion.bash RENAME voxcone
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

# With Requires.private, even users of the shared library would need the others' -dev packages.
set(pc_private ${LIBRARIES_STATIC_LDFLAGS} ${HDF5_STATIC_LDFLAGS})
list(APPEND pc_private ${CFITSIO_LDFLAGS} ${OLECF_LDFLAGS})
list(JOIN pc_private " " pc_private)
file(RELATIVE_PATH pc_to_includes
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/voxcone.pc.in voxcone.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/voxcone.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# find_package(voxcone) gives the shared library as voxcone::voxcone.
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/voxcone)
install(EXPORT voxcone NAMESPACE voxcone:: FILE voxcone-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(voxcone-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/voxcone-config-version.cmake DESTINATION ${package_folder})
