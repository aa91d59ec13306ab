cmake_minimum_required(VERSION 3.24)
project(pick_cluster LANGUAGES CXX)

set(GLUESIM_GIT_URL "" CACHE STRING "Build gluesim from this repository, and not use an installed one")
set(GLUESIM_GIT_TAG main CACHE STRING "The branch, tag or commit to build")

if(GLUESIM_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(gluesim GIT_REPOSITORY ${GLUESIM_GIT_URL} GIT_TAG ${GLUESIM_GIT_TAG})
  FetchContent_MakeAvailable(gluesim)
else()
  find_package(gluesim REQUIRED)
endif()

add_executable(pick_cluster pick_cluster.cpp)
target_link_libraries(pick_cluster PRIVATE gluesim::gluesim)
