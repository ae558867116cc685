# The .deb of `make package`. It leaves out voxcone-mpi, which must be built with a cluster's own MPI.
set(CPACK_GENERATOR DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} voxcone main /)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "Voxcone maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "cone-beam CT reconstruction on CPUs and GPUs")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "Turns a folder of X-ray projections into a volume. This package holds the
voxcone program, and the C library with its headers. Their code is under the
MIT licence; these binaries are linked to FFTW, and so fall under the GPL.")
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
include(CPack)
