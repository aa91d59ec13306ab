# It is no part of what is tested, so it is neither checked nor counted as coverage.
add_library(json_mutator OBJECT support/json_mutator.cpp)
target_compile_options(json_mutator PRIVATE -fno-sanitize=all)
target_link_libraries(json_mutator PRIVATE nlohmann_json::nlohmann_json)

# Each NAME.cpp is the libFuzzer program fuzz_NAME.
add_custom_target(fuzzers)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(fuzz_${name} ${source})
  target_link_libraries(fuzz_${name} PRIVATE gluesim_inputs)
  if(NOT name MATCHES "^(framings|driver_logs)$")
    target_link_libraries(fuzz_${name} PRIVATE json_mutator)
  endif()
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  gluesim_warnings(fuzz_${name})
  add_dependencies(fuzzers fuzz_${name})
endforeach()
