find_package(simdjson REQUIRED GLOBAL)
find_package(TBB REQUIRED GLOBAL)
find_package(PkgConfig REQUIRED)
pkg_check_modules(codecs REQUIRED IMPORTED_TARGET GLOBAL libzstd zlib liblz4 libxxhash liblzf snappy libarchive)

gluesim_library(recording)
target_link_libraries(gluesim_recording PUBLIC gluesim_base
                                        PRIVATE simdjson::simdjson TBB::tbb PkgConfig::codecs)
# Unoptimised builds would turn on checks that abort on deeply nested input.
target_compile_definitions(gluesim_recording PRIVATE SIMDJSON_DEVELOPMENT_CHECKS=0)
