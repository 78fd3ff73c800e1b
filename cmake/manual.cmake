# Run at install time by package.cmake: writes ${page}.gz from ${template} and the program's help.
foreach(command serve render zoom pyramid bench)
  execute_process(COMMAND ${program} ${command} --help OUTPUT_VARIABLE help
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE "\\" "\\e" help "${help}")
  string(REPLACE "-" "\\-" help "${help}")
  string(REPLACE "\n" "\n\\&" ${command}_help "${help}") # so that no line is taken for a macro
endforeach()
configure_file(${template} ${page} @ONLY)
execute_process(COMMAND gzip -9nf ${page} COMMAND_ERROR_IS_FATAL ANY)
