cmake_minimum_required(VERSION 3.25)
project(tarn VERSION 0.1.0 LANGUAGES C CXX)

option(TARN_WERROR "Treat compiler warnings as errors" OFF)
option(TARN_SANITIZE "With Clang: AddressSanitizer, UndefinedBehaviorSanitizer and the fuzzer" OFF)
option(TARN_SANITIZE_THREADS "Build with ThreadSanitizer" OFF)

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
include(GNUInstallDirs)

find_package(Threads REQUIRED)
find_package(BZip2 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET
    icu-i18n icu-uc jansson krb5 krb5-gssapi libcurl libdeflate libedit libisal liblz4 libmariadb libmicrohttpd
    libprotobuf-c libxml-2.0 libzstd openssl snappy zlib)
find_library(ROARING_LIBRARY roaring REQUIRED)
find_program(PROTOC_C protoc-c REQUIRED)
find_path(DUCKDB_INCLUDE_DIR duckdb.h HINTS ${DuckDB_ROOT}/include REQUIRED)
find_library(DUCKDB_LIBRARY duckdb HINTS ${DuckDB_ROOT}/lib REQUIRED)

if(TARN_SANITIZE)
    # An empty Slice or vector is NULL with a length of 0, and adding 0 to that is harmless.
    add_compile_options(-O1 -g1 -fno-omit-frame-pointer -fsanitize=address,undefined,fuzzer-no-link
        -fno-sanitize=vptr,function,pointer-overflow -fno-sanitize-recover=all)
    add_link_options(-fsanitize=address,undefined,fuzzer-no-link)
    add_compile_definitions(TARN_SANITIZE)
elseif(TARN_SANITIZE_THREADS)
    add_compile_options(-O1 -g1 -fsanitize=thread)
    add_link_options(-fsanitize=thread)
endif()

# src/a/b.proto becomes "a/b.pb-c.h".
set(GENERATED ${CMAKE_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${GENERATED})
file(GLOB_RECURSE PROTOS CONFIGURE_DEPENDS RELATIVE ${CMAKE_SOURCE_DIR}/src src/*.proto)
foreach(proto ${PROTOS})
    string(REGEX REPLACE "\\.proto$" ".pb-c" stem ${GENERATED}/${proto})
    add_custom_command(OUTPUT ${stem}.c ${stem}.h
        COMMAND ${PROTOC_C} --c_out=${GENERATED} -I${CMAKE_SOURCE_DIR}/src
                ${CMAKE_SOURCE_DIR}/src/${proto}
        DEPENDS src/${proto})
    list(APPEND GENERATED_SOURCES ${stem}.c)
endforeach()

file(GLOB_RECURSE SOURCES CONFIGURE_DEPENDS src/*.c src/*.cpp)
list(REMOVE_ITEM SOURCES ${CMAKE_SOURCE_DIR}/src/cli/main.c)
add_library(tarn_core STATIC ${SOURCES} ${GENERATED_SOURCES})
target_include_directories(tarn_core PUBLIC src)
target_include_directories(tarn_core SYSTEM PUBLIC ${DUCKDB_INCLUDE_DIR} ${GENERATED})
target_compile_definitions(tarn_core PUBLIC _GNU_SOURCE TARN_VERSION="${PROJECT_VERSION}"
    # DuckDB's inline code must be compiled as it is in the released library.
    $<$<COMPILE_LANGUAGE:CXX>:NDEBUG>)
target_compile_options(tarn_core PUBLIC -Wall -Wextra -Wconversion $<$<BOOL:${TARN_WERROR}>:-Werror>)
target_link_libraries(tarn_core PUBLIC
    ${DUCKDB_LIBRARY} ${ROARING_LIBRARY} PkgConfig::LIBRARIES BZip2::BZip2 Threads::Threads m)

add_executable(tarn src/cli/main.c)
target_link_libraries(tarn PRIVATE tarn_core)

file(GLOB FUZZ_SOURCES CONFIGURE_DEPENDS tests/fuzz/*.c)
add_library(tarn_fuzz_targets OBJECT EXCLUDE_FROM_ALL ${FUZZ_SOURCES})
target_link_libraries(tarn_fuzz_targets PUBLIC tarn_core)
if(TARN_SANITIZE)
    add_executable(tarn-fuzz)
    target_link_libraries(tarn-fuzz PRIVATE tarn_fuzz_targets)
    target_link_options(tarn-fuzz PRIVATE -fsanitize=fuzzer LINKER:--wrap=socket_connect)
endif()

include(packaging/package.cmake)
