cmake_minimum_required(VERSION 3.24)
project(gluesim VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Predicts the runtime and cost of AWS Glue jobs on other clusters")

option(GLUESIM_PROGRAM "Build the gluesim program, and not only the library" ${PROJECT_IS_TOP_LEVEL})
option(GLUESIM_TESTS "Build the tests and benchmarks, which need the program" ${GLUESIM_PROGRAM})
option(GLUESIM_PYTHON "Build the Python package, which needs the program and nanobind" OFF)
option(GLUESIM_FUZZ "Build the fuzzers, which need Clang" OFF)
option(GLUESIM_PRECOMPILE "Precompile the common headers, which clang-tidy cannot then read" OFF)
option(GLUESIM_WERROR "Treat warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
include(cmake/targets.cmake)
if(SKBUILD)
  include(cmake/name_missing_packages.cmake)
endif()

if(GLUESIM_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=undefined)
  add_link_options(-fsanitize=address,undefined)
endif()

# A layer may include only from itself and those before it. The build fails otherwise.
set(layers sim models/base models/recording models/workload models/spark models/glue models/predict models/fit
           models/platform models/inputs models/whatif models/answers)
foreach(folder ${layers})
  add_subdirectory(${folder})
endforeach()
gluesim_enforce_layers("${layers}" FIRST_IMPURE models/platform)

add_library(gluesim_library INTERFACE)
target_link_libraries(gluesim_library INTERFACE gluesim_answers)
set_target_properties(gluesim_library PROPERTIES EXPORT_NAME gluesim)
add_library(gluesim::gluesim ALIAS gluesim_library)

if(GLUESIM_PROGRAM)
  add_subdirectory(tools)
  include(cmake/install.cmake)
endif()

if(GLUESIM_PYTHON)
  add_subdirectory(python)
endif()

if(GLUESIM_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()

if(GLUESIM_FUZZ)
  add_subdirectory(fuzz)
endif()
