gluesim_test(planning gluesim_whatif gluesim_test_support)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME Accuracy.IsNoWorseThanItsLimits
         COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/bench/accuracy/measure.py $<TARGET_FILE:gluesim>)
