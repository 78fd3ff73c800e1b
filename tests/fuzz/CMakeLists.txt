# Each fuzz_*.c is one libFuzzer target, which `./dev fuzz` builds with clang. Other builds only
# compile them, so that they keep up with the code.
file(GLOB targets CONFIGURE_DEPENDS fuzz_*.c)
foreach(source IN LISTS targets)
  get_filename_component(name ${source} NAME_WE)
  if(FRACTILE_SANITIZE MATCHES fuzzer)
    add_executable(${name} ${source})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name} OBJECT ${source})
  endif()
  target_link_libraries(${name} PRIVATE server)
endforeach()

# Parsers never reach the unrolled kernels, which take clang minutes each to instrument.
if(FRACTILE_SANITIZE MATCHES fuzzer)
  foreach(isa IN LISTS KERNEL_ISAS)
    foreach(bits 32 64)
      target_compile_options(kernels_${isa}_f${bits} PRIVATE -O0 -fno-sanitize=all)
    endforeach()
  endforeach()
endif()
