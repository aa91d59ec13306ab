find_package(GTest REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
include(GoogleTest)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(gluesim_test_support STATIC ${support})
target_link_libraries(gluesim_test_support PUBLIC gluesim_base)
target_compile_definitions(gluesim_test_support PRIVATE PROGRAM_FOLDER="${PROJECT_BINARY_DIR}")
target_compile_options(gluesim_test_support PRIVATE -O0)
gluesim_warnings(gluesim_test_support)

# The tests of a layer are in the folder of the same name here.
foreach(folder ${layers} tools)
  gluesim_test(${folder} gluesim_test_support gluesim_answers PkgConfig::codecs)
endforeach()

function(script_test name script)
  add_test(NAME ${name} COMMAND Python3::Interpreter ${script} $<TARGET_FILE:gluesim>
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
endfunction()
script_test(Accuracy.IsNoWorseThanItsLimits bench/accuracy/measure.py)
script_test(Docs.TheirCommandsRunAsShown tests/docs/run_examples.py)
script_test(Fetch.WorksAgainstMoto tests/models/inputs/aws/with_moto.py)

if(GLUESIM_PYTHON)
  add_test(NAME Python.ThePackageAnswersAsTheCommandDoes COMMAND ${Python_EXECUTABLE} -m pytest tests/python
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(Python.ThePackageAnswersAsTheCommandDoes PROPERTIES TIMEOUT 600
                       ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;GLUESIM=$<TARGET_FILE:gluesim>")
endif()
