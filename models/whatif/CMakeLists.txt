find_package(TBB REQUIRED GLOBAL)
gluesim_library(whatif)
target_link_libraries(gluesim_whatif PUBLIC gluesim_fit PRIVATE TBB::tbb)
