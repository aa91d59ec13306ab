find_package(yaml-cpp REQUIRED GLOBAL)
gluesim_library(glue)
target_link_libraries(gluesim_glue PUBLIC gluesim_spark PRIVATE yaml-cpp)
gluesim_embed(gluesim_glue catalogue catalogue.json)
