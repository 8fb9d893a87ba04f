# Defines ricci::ricci, ricci::cli and ricci_precompile, and ricci::mpi if the component mpi is asked for.
include(${CMAKE_CURRENT_LIST_DIR}/ricci-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/ricci_precompile.cmake)

if(mpi IN_LIST ricci_FIND_COMPONENTS AND EXISTS ${CMAKE_CURRENT_LIST_DIR}/ricci-mpi.cmake)
  find_package(MPI QUIET COMPONENTS CXX)
  if(MPI_CXX_FOUND)
    include(${CMAKE_CURRENT_LIST_DIR}/ricci-mpi.cmake)
    set(ricci_mpi_FOUND TRUE)
  endif()
endif()

foreach(component IN LISTS ricci_FIND_COMPONENTS)
  if(ricci_FIND_REQUIRED_${component} AND NOT ricci_${component}_FOUND)
    set(ricci_FOUND FALSE)
    string(CONCAT ricci_NOT_FOUND_MESSAGE "The component ${component} is missing. The only one is mpi, which needs "
                                          "MPI both here and where Ricci was built.")
  endif()
endforeach()
