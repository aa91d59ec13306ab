cmake_minimum_required(VERSION 3.22)
project(gluesim VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Predicts the runtime and cost of AWS Glue jobs on other clusters")

option(GLUESIM_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(GLUESIM_WERROR "Treat warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
include(cmake/targets.cmake)

# Each layer may link only to those above it.
foreach(folder sim models/base models/recording models/workload models/spark models/glue models/fit
               models/whatif tools)
  if(EXISTS ${PROJECT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()

if(GLUESIM_TESTS)
  enable_testing()
  add_subdirectory(tests)
  if(EXISTS ${PROJECT_SOURCE_DIR}/bench/CMakeLists.txt)
    add_subdirectory(bench)
  endif()
endif()
