# Each bench_*.c is one program. The baselines are templates, compiled like the kernels.
file(GLOB baselines CONFIGURE_DEPENDS baselines/*.c)
add_library(bench_support STATIC jobs.c stopwatch.c)
target_link_libraries(bench_support PUBLIC test_support)
add_kernel_variants(bench_support ${baselines})

file(GLOB benchmarks CONFIGURE_DEPENDS bench_*.c)
foreach(source IN LISTS benchmarks)
  add_test_program(${source} bench_support)
endforeach()
