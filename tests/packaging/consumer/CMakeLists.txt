# A user's project. It fetches Ricci if it is given a repository, and else finds the installed package.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(ricci GIT_REPOSITORY ${REPOSITORY} GIT_TAG ${COMMIT})
  FetchContent_MakeAvailable(ricci)
  if(TARGET ricci_tests OR TARGET example_ising)
    message(FATAL_ERROR "Ricci added its tests or its examples to this project")
  endif()
else()
  find_package(ricci 0.1 REQUIRED)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE ricci::ricci)
