function(gluesim_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wno-missing-field-initializers
                                           $<$<BOOL:${GLUESIM_WERROR}>:-Werror>)
endfunction()

# Lets a static library be linked into a shared one, such as a Python module, and still inline its own functions.
function(gluesim_relocatable target)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${target} PRIVATE -fno-semantic-interposition)
endfunction()

# The static library gluesim_NAME, from every source file in and below the current folder.
function(gluesim_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  if(NOT sources)
    file(CONFIGURE OUTPUT empty.cpp CONTENT "")
    set(sources ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
  endif()
  add_library(gluesim_${name} STATIC ${sources})
  target_include_directories(gluesim_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_compile_features(gluesim_${name} PUBLIC cxx_std_20)
  gluesim_warnings(gluesim_${name})
  gluesim_relocatable(gluesim_${name})
  # It takes as long to make as it saves on ten files.
  list(LENGTH sources count)
  if(GLUESIM_PRECOMPILE AND count GREATER 15)
    target_precompile_headers(gluesim_${name} PRIVATE <algorithm> <chrono> <cmath> <filesystem> <functional> <map>
                              <memory> <optional> <set> <span> <string> <variant> <vector> <fmt/format.h>)
  endif()
  set_target_properties(gluesim_${name} PROPERTIES EXPORT_NAME ${name})
  set_property(GLOBAL APPEND PROPERTY gluesim_libraries gluesim_${name})
endfunction()

# Checks the layers' includes before each build. Those before FIRST_IMPURE have no files or threads.
function(gluesim_enforce_layers layers)
  cmake_parse_arguments(arg "" FIRST_IMPURE "" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS sim/*.h sim/*.cpp models/*.h models/*.cpp)
  set(script ${PROJECT_SOURCE_DIR}/cmake/check_layers.cmake)
  add_custom_command(OUTPUT layers.checked DEPENDS ${sources} ${script} COMMENT "Checking the layers" VERBATIM
                     COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} "-DLAYERS=${layers}"
                             -DFIRST_IMPURE=${arg_FIRST_IMPURE} -P ${script}
                     COMMAND ${CMAKE_COMMAND} -E touch layers.checked)
  add_custom_target(gluesim_layers DEPENDS layers.checked)
  add_dependencies(gluesim_answers gluesim_layers)
endfunction()

# Compiles FILE into TARGET as `std::string_view gluesim::embedded::NAME()`, declared in "embedded/NAME.h".
function(gluesim_embed target name file)
  get_filename_component(file ${file} ABSOLUTE)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} hex HEX)
  file(SIZE ${file} size)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/embedded)
  file(CONFIGURE OUTPUT ${folder}/${name}.h @ONLY CONTENT
       "#pragma once\n#include <string_view>\nnamespace gluesim::embedded {\nstd::string_view @name@();\n}\n")
  file(CONFIGURE OUTPUT ${folder}/${name}.cpp @ONLY CONTENT
       "#include \"@name@.h\"\nstd::string_view gluesim::embedded::@name@() { return {\"@escaped@\", @size@}; }\n")
  set_source_files_properties(${folder}/${name}.cpp TARGET_DIRECTORY ${target}
                              PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)
  target_sources(${target} PRIVATE ${folder}/${name}.cpp)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

# One program from the source files in and below FOLDER, if it has any. It runs in the repository's root.
function(gluesim_test folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources)
    return()
  endif()
  get_filename_component(name ${folder} NAME)
  add_executable(${name}_test ${sources})
  add_dependencies(${name}_test gluesim)
  target_link_libraries(${name}_test PRIVATE GTest::gmock_main ${ARGN})
  # Test bodies gain nothing from the optimiser, which would double the build's time.
  target_compile_options(${name}_test PRIVATE -O0)
  gluesim_warnings(${name}_test)
  gtest_discover_tests(${name}_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} DISCOVERY_MODE PRE_TEST)
endfunction()
