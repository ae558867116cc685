# NIfTI's own definition of its header. Nothing is linked.
find_path(NIFTI_INCLUDE_DIR nifti1.h PATH_SUFFIXES nifti REQUIRED)
target_include_directories(voxcone_objects SYSTEM PRIVATE ${NIFTI_INCLUDE_DIR})
