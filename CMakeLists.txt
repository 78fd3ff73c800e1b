cmake_minimum_required(VERSION 3.22)
project(fractile VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "HTTP service that renders escape-time fractals on CPUs and GPUs")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(FRACTILE_SANITIZE "" CACHE STRING "Value of -fsanitize=, such as address,undefined or thread")
option(FRACTILE_SERVER "Build the program, not just the library" ON)
option(FRACTILE_TESTS "Build the tests and benchmarks" OFF)
option(FRACTILE_WERROR "Treat warnings as errors" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(_GNU_SOURCE CL_TARGET_OPENCL_VERSION=120)
# Contraction would fuse a multiply and an add on one machine and not on another.
add_compile_options(-g1 -ffp-contract=off -fno-math-errno -Wall -Wextra -Wshadow -Wformat=2
                    -Wstrict-prototypes -Wmissing-prototypes -Wvla)
if(FRACTILE_WERROR AND NOT FRACTILE_SANITIZE) # sanitizers make gcc raise false warnings
  add_compile_options(-Werror)
endif()
if(FRACTILE_SANITIZE)
  # Instrumenting unrolled loops takes minutes.
  add_compile_options(-O1 -fsanitize=${FRACTILE_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${FRACTILE_SANITIZE})
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
include(cmake/embed.cmake)

add_subdirectory(kernels)
add_subdirectory(render)
if(FRACTILE_SERVER)
  add_subdirectory(server)
endif()
if(FRACTILE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
