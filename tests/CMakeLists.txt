pkg_check_modules(TEST_LIBS REQUIRED IMPORTED_TARGET cmocka jansson)

file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support})
target_link_libraries(test_support PUBLIC render PkgConfig::TEST_LIBS)
target_compile_definitions(test_support PUBLIC TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")

# add_test_program(SOURCE LIBRARY) makes a program named after SOURCE. It links the server only if
# it includes a header of the server's, so that the library's tests build without it.
function(add_test_program source library)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  file(STRINGS ${source} server_includes REGEX "^#include \"(server/|.*selftest)")
  target_link_libraries(${name} PRIVATE ${library} $<$<BOOL:${server_includes}>:server>)
endfunction()

# Each unit/test_*.c is one cmocka program.
file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
foreach(source IN LISTS unit_tests)
  get_filename_component(name ${source} NAME_WE)
  add_test_program(${source} test_support)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

add_test_program(neon/digest.c test_support)
add_subdirectory(bench)
add_subdirectory(fuzz)
