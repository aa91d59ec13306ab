find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(gluesim_python NB_STATIC NB_SUPPRESS_WARNINGS NB_DOMAIN gluesim ${sources})
target_link_libraries(gluesim_python PRIVATE gluesim_cli)
# The program takes Boost's archive, and starts sooner. Debian's goes into a module only beside a static libstdc++.
find_file(shared_boost libboost_program_options.so HINTS ${Boost_DIR}/../.. NO_DEFAULT_PATH NO_CACHE)
if(shared_boost)
  target_link_libraries(gluesim_python PRIVATE ${shared_boost})
endif()
target_compile_definitions(gluesim_python PRIVATE GLUESIM_VERSION="${PROJECT_VERSION}")
gluesim_warnings(gluesim_python)
# It exports its entry point alone, so that no other module's copy of a library can stand in for its own.
file(CONFIGURE OUTPUT exports.map CONTENT "{ global: PyInit__core; local: *; };\n")
target_link_options(gluesim_python PRIVATE -Wl,--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map)
install(TARGETS gluesim_python LIBRARY DESTINATION gluesim COMPONENT python EXCLUDE_FROM_ALL)

# With this build's python folder on PYTHONPATH, the package imports in place.
set(package ${CMAKE_CURRENT_BINARY_DIR}/gluesim)
set_target_properties(gluesim_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB files CONFIGURE_DEPENDS gluesim/*.py gluesim/*.pyi gluesim/py.typed)
foreach(file ${files})
  get_filename_component(name ${file} NAME)
  file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
endforeach()

# Every wheel holds nanobind, and the hash map that it includes. tools/wheel adds the other licences.
if(SKBUILD)
  set(licences ${SKBUILD_METADATA_DIR}/licenses)
  file(GLOB nanobind_licence ${nanobind_ROOT}/../../nanobind-*.dist-info/licenses/LICENSE)
  install(FILES ${nanobind_licence} DESTINATION ${licences} RENAME nanobind COMPONENT python)
  file(READ ${nanobind_ROOT}/../ext/robin_map/include/tsl/robin_map.h header)
  string(FIND "${header}" "*/" end)
  string(SUBSTRING "${header}" 0 ${end} header)
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/robin-map "${header}*/\n")
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/robin-map DESTINATION ${licences} COMPONENT python)
  if(GLUESIM_LICENCES)
    install(DIRECTORY ${GLUESIM_LICENCES}/ DESTINATION ${licences} COMPONENT python)
  endif()
endif()
