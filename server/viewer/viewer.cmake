# Embeds the viewer in `server`: its own files, and Leaflet and uPlot as package-lock.json pins them.
set(FRACTILE_NODE_MODULES "" CACHE PATH "A node_modules with Leaflet and uPlot; empty runs npm ci")

set(node_modules ${FRACTILE_NODE_MODULES})
if(NOT node_modules)
  set(npm_dir ${PROJECT_BINARY_DIR}/npm)
  set(node_modules ${npm_dir}/node_modules)
  foreach(name package.json package-lock.json)
    configure_file(${PROJECT_SOURCE_DIR}/${name} ${npm_dir}/${name} COPYONLY)
  endforeach()
  # npm writes .package-lock.json last, so an interrupted fetch is done again.
  if(${npm_dir}/package-lock.json IS_NEWER_THAN ${node_modules}/.package-lock.json)
    find_program(NPM npm REQUIRED)
    execute_process(COMMAND ${NPM} ci --omit=dev --ignore-scripts --no-audit --no-fund
                    WORKING_DIRECTORY ${npm_dir} OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
  endif()
endif()

set(libraries leaflet/dist/leaflet.js leaflet/dist/leaflet.css leaflet/LICENSE
              uplot/dist/uPlot.iife.min.js uplot/dist/uPlot.min.css uplot/LICENSE)
list(TRANSFORM libraries PREPEND ${node_modules}/)
embed_files(server viewer_libraries ${node_modules} ${libraries})

file(GLOB_RECURSE page CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/page/*)
embed_files(server viewer_page ${CMAKE_CURRENT_LIST_DIR}/page ${page})

foreach(library leaflet uplot)
  install(FILES ${node_modules}/${library}/LICENSE DESTINATION share/doc/fractile
          RENAME LICENSE.${library})
endforeach()
