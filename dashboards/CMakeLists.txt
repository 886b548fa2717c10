# Bundles web/ and compiles it into cw_dashboard as convwatch::dashboard_files().
find_program(NPM npm REQUIRED)

set(web "${CMAKE_CURRENT_SOURCE_DIR}/web")
set(packages "${CMAKE_CURRENT_BINARY_DIR}/packages")
set(dist "${CMAKE_CURRENT_BINARY_DIR}/dist")

# The bundle's own packages go into the build folder, so the checkout stays as it is.
set(manifest "${web}/package.json" "${web}/package-lock.json" "${web}/.npmrc")
add_custom_command(
  OUTPUT "${packages}/installed"
  COMMAND ${CMAKE_COMMAND} -E make_directory "${packages}"
  COMMAND ${CMAKE_COMMAND} -E copy ${manifest} "${packages}"
  COMMAND "${NPM}" ci --prefix "${packages}" --omit=dev --ignore-scripts --prefer-offline --loglevel=error
  COMMAND ${CMAKE_COMMAND} -E touch "${packages}/installed"
  DEPENDS ${manifest}
  COMMENT "Installing the dashboard's npm packages"
  VERBATIM)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${web}/src/*")
set(bundle "${dist}/index.html" "${dist}/icon.svg" "${dist}/app.js" "${dist}/app.css")
add_custom_command(
  OUTPUT ${bundle}
  COMMAND ${CMAKE_COMMAND} -E env "NODE_PATH=${packages}/node_modules" "${packages}/node_modules/.bin/esbuild"
    src/index.html src/icon.svg src/app.tsx --loader:.html=copy --loader:.svg=copy
    --bundle --minify --format=esm --target=es2022 --log-level=warning "--outdir=${dist}"
  DEPENDS "${packages}/installed" "${web}/tsconfig.json" ${sources}
  WORKING_DIRECTORY "${web}"
  COMMENT "Bundling the dashboard"
  VERBATIM)

add_library(cw_dashboard STATIC)
target_include_directories(cw_dashboard PUBLIC "${PROJECT_SOURCE_DIR}")
convwatch_embed(cw_dashboard dashboard_files "${dist}" ${bundle})
