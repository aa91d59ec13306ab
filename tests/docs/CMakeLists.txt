find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME Docs.TheirCommandsRunAsShown
         COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/run_examples.py $<TARGET_FILE:gluesim>
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
