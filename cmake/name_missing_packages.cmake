# pip cannot install system packages, and CMake would stop at the first that is missing. This names them all.
set(needs
    archive.h=libarchive-dev
    eigen3/Eigen/Core=libeigen3-dev
    fmt/core.h=libfmt-dev
    lz4.h=liblz4-dev
    lzf.h=liblzf-dev
    nlohmann/json.hpp=nlohmann-json3-dev
    oneapi/tbb.h=libtbb-dev
    simdjson.h=libsimdjson-dev
    snappy.h=libsnappy-dev
    utf8.h=libutfcpp-dev
    xxhash.h=libxxhash-dev
    yaml-cpp/yaml.h=libyaml-cpp-dev
    zlib.h=zlib1g-dev
    zstd.h=libzstd-dev)
set(missing "")
foreach(need ${needs})
  string(REPLACE "=" ";" need ${need})
  list(POP_BACK need package)
  unset(header)
  find_file(header ${need} PATH_SUFFIXES liblzf utf8cpp NO_CACHE)
  if(NOT header)
    list(APPEND missing ${package})
  endif()
endforeach()

# Boost's headers come in one package, and each of its libraries in another.
find_package(Boost CONFIG QUIET)
if(Boost_FOUND)
  file(GLOB program_options ${Boost_DIR}/../boost_program_options-*)
endif()
find_package(PkgConfig QUIET)
find_package(Python QUIET COMPONENTS Interpreter Development.Module)
foreach(need program_options=libboost-program-options-dev PKG_CONFIG_FOUND=pkg-config
             Python_Development.Module_FOUND=python3-dev)
  string(REPLACE "=" ";" need ${need})
  list(POP_BACK need package)
  if(NOT ${need})
    list(APPEND missing ${package})
  endif()
endforeach()

if(missing)
  list(JOIN missing " " missing)
  message(FATAL_ERROR "gluesim needs system packages that are missing. On Debian or Ubuntu:\n"
                      "  sudo apt-get install ${missing}\n")
endif()
