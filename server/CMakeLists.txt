pkg_check_modules(SERVER_LIBS REQUIRED IMPORTED_TARGET libmicrohttpd>=0.9.75 libuv>=1.43 jansson
                  sqlite3)

# Everything but main(), so that tests and fuzz targets can link it.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.c)
add_library(server STATIC ${sources})
target_link_libraries(server PUBLIC render PkgConfig::SERVER_LIBS m)
target_compile_definitions(server PUBLIC FRACTILE_VERSION="${PROJECT_VERSION}")
embed_files(server pyramid_files ${CMAKE_CURRENT_SOURCE_DIR}/pyramids
            ${CMAKE_CURRENT_SOURCE_DIR}/pyramids/index.html)
embed_files(server api_files ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/openapi.yaml)
embed_files(server selftest_files ${CMAKE_CURRENT_SOURCE_DIR}/selftest
            ${CMAKE_CURRENT_SOURCE_DIR}/selftest/cases.json)
embed_files(server benchmark_files ${CMAKE_CURRENT_SOURCE_DIR}/benchmark
            ${CMAKE_CURRENT_SOURCE_DIR}/benchmark/standard.json)

add_executable(fractile main.c)
target_link_libraries(fractile PRIVATE server)

include(viewer/viewer.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/package.cmake)
