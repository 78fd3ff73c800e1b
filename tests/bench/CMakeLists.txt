# Each bench_*.c is one program. The baselines are templates, compiled like the kernels.
file(GLOB baselines CONFIGURE_DEPENDS baselines/*.c)
add_library(bench_support STATIC stopwatch.c)
target_link_libraries(bench_support PUBLIC test_support)
if(baselines)
  add_kernel_variants(bench_support ${baselines})
endif()

file(GLOB benchmarks CONFIGURE_DEPENDS bench_*.c)
foreach(source IN LISTS benchmarks)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE bench_support)
endforeach()
