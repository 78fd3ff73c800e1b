# What `cmake --install` installs, and the Debian package that `cpack` makes of it.
include(GNUInstallDirs)
set(deploy ${PROJECT_SOURCE_DIR}/deploy)

install(TARGETS fractile)
install(FILES ${deploy}/fractile.service DESTINATION lib/systemd/system)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ TYPE DOC)
install(DIRECTORY ${deploy}/monitoring ${deploy}/nginx
        DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)

# The manual page quotes the program's own --help, so the two cannot disagree.
set(page ${PROJECT_BINARY_DIR}/fractile.1)
install(CODE "
  set(program \"$<TARGET_FILE:fractile>\")
  set(template \"${deploy}/fractile.1.in\")
  set(page \"${page}\")
  set(version ${PROJECT_VERSION})
  set(docs \"\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_DOCDIR}\")")
install(SCRIPT ${CMAKE_CURRENT_LIST_DIR}/manual.cmake)
install(FILES ${page}.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Fractile project")
set(CPACK_PACKAGE_DESCRIPTION
    "Serves pictures and map tiles of the Mandelbrot set and its relatives at any
depth, from CPUs and OpenCL devices. Includes a viewer and a command-line
renderer.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION graphics)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ffmpeg)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS opencl-icd)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA conffiles preinst postinst prerm postrm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${deploy}/debian/)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_INSTALLED_DIRECTORIES ${deploy}/debian/etc etc)
include(CPack)
