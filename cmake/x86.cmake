# Each instruction set is one file, compiled with its own flags and chosen at run time.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_sources(voxcone_objects PRIVATE src/cpu/x86/avx2.c src/cpu/x86/avx512.c)
  set_source_files_properties(src/cpu/x86/avx2.c PROPERTIES
    COMPILE_OPTIONS "-mavx2;-mfma;-ffp-contract=fast")
  set_source_files_properties(src/cpu/x86/avx512.c PROPERTIES
    COMPILE_OPTIONS "-mavx512f;-mavx512dq;-mavx512vl;-mavx512bw;-mfma;-ffp-contract=fast;-mprefer-vector-width=512")
endif()
