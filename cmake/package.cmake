include(GNUInstallDirs)
install(TARGETS fractile)
