# The libraries are static, so a program that uses them links what they link.
include(CMakeFindDependencyMacro)
find_dependency(fmt)
find_dependency(simdjson)
find_dependency(TBB)
find_dependency(yaml-cpp)
find_dependency(Eigen3)
find_dependency(nlohmann_json)
find_dependency(PkgConfig)
pkg_check_modules(codecs REQUIRED IMPORTED_TARGET libzstd zlib liblz4 libxxhash liblzf snappy libarchive)

include(${CMAKE_CURRENT_LIST_DIR}/gluesim-targets.cmake)
