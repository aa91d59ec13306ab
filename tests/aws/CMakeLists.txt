gluesim_test(aws gluesim_whatif gluesim_test_support)

find_package(Python3 COMPONENTS Interpreter)
if(Python3_FOUND)
  add_test(NAME aws.with_moto COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/with_moto.py $<TARGET_FILE:gluesim>
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(aws.with_moto PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
endif()
