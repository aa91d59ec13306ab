# For tests that need a temporary folder or another program, but not gluesim itself.
add_library(gluesim_test_files STATIC program.cpp)
target_include_directories(gluesim_test_files PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(gluesim_test_files PRIVATE PROGRAM_FOLDER="${PROJECT_BINARY_DIR}")
target_compile_options(gluesim_test_files PRIVATE -O0)
gluesim_warnings(gluesim_test_files)

add_library(gluesim_test_support INTERFACE)
target_link_libraries(gluesim_test_support INTERFACE gluesim_test_files)
add_dependencies(gluesim_test_support gluesim)
