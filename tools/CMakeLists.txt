set(Boost_USE_STATIC_LIBS ON)
find_package(Boost CONFIG REQUIRED COMPONENTS program_options)

file(GLOB command_files CONFIGURE_DEPENDS commands/*.cpp)
foreach(file ${command_files})
  get_filename_component(name ${file} NAME_WE)
  string(APPEND declarations "Command ${name}_command();\n")
  string(APPEND calls "${name}_command(), ")
endforeach()
file(CONFIGURE OUTPUT all_commands.cpp @ONLY CONTENT "#include \"tools/command.h\"
namespace gluesim::cli {
@declarations@
std::vector<Command> all_commands() { return {@calls@}; }
}\n")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(gluesim_cli STATIC ${sources} ${CMAKE_CURRENT_BINARY_DIR}/all_commands.cpp)
target_link_libraries(gluesim_cli PUBLIC gluesim_answers PRIVATE Boost::program_options)
# Parsing flags and laying out answers take no time worth optimising, and -O2 would double their build.
target_compile_options(gluesim_cli PRIVATE $<$<CONFIG:Release>:-O1>)
set_source_files_properties(help.cpp PROPERTIES COMPILE_DEFINITIONS GLUESIM_VERSION="${PROJECT_VERSION}")
gluesim_warnings(gluesim_cli)
gluesim_relocatable(gluesim_cli)

file(GLOB parts CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(part ${parts})
  get_filename_component(folder ${part} DIRECTORY)
  add_subdirectory(${folder})
endforeach()

add_executable(gluesim main.cpp)
target_link_libraries(gluesim PRIVATE gluesim_cli)
set_target_properties(gluesim PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
gluesim_warnings(gluesim)
