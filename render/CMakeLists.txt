pkg_check_modules(RENDER_LIBS REQUIRED IMPORTED_TARGET mpfr>=4.1 gmp libpng zlib libisal libjpeg libwebp libwebpmux
                  libxxhash OpenCL)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(render STATIC ${sources})
# Its assertions are cheap, and a wrong picture is worse than none.
target_compile_options(render PRIVATE -UNDEBUG)
target_link_libraries(render PUBLIC kernels PkgConfig::RENDER_LIBS Threads::Threads)

file(GLOB device_sources CONFIGURE_DEPENDS
     ${PROJECT_SOURCE_DIR}/kernels/*.h ${PROJECT_SOURCE_DIR}/kernels/opencl/*)
embed_files(render kernel_files ${PROJECT_SOURCE_DIR} ${device_sources})
