find_package(Python3 COMPONENTS Interpreter)
if(Python3_FOUND)
  add_custom_target(bench_read USES_TERMINAL
                    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/measure.py $<TARGET_FILE:gluesim>)
endif()
