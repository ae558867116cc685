# What the Python package holds beside its own source. Only a wheel installs this component.
install(TARGETS voxcone voxcone_shared
  RUNTIME DESTINATION voxcone COMPONENT python EXCLUDE_FROM_ALL
  LIBRARY DESTINATION voxcone COMPONENT python EXCLUDE_FROM_ALL NAMELINK_SKIP)
