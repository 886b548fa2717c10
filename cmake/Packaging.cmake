# `cmake --install` and `cpack`. A component is a .deb package. Suites, migrations and the dashboard are
# compiled into the programs, so there are no data files.

# Not GNUInstallDirs: the agent looks for workers in ../libexec/convwatch, and systemd has fixed folders too.
set(worker_folder libexec/convwatch)
set(unit_folder lib/systemd/system)

if(TARGET convwatch-agent)
  install(TARGETS convwatch-agent DESTINATION bin COMPONENT agent)
  install(TARGETS convwatch-worker-host DESTINATION ${worker_folder} COMPONENT agent)
  install(FILES deploy/systemd/convwatch-nightly.service deploy/systemd/convwatch-nightly.timer
          DESTINATION ${unit_folder} COMPONENT agent)
endif()
# Packages of their own, so that only those who want a GPU runtime get one.
foreach(runtime hip cuda)
  if(TARGET convwatch-worker-${runtime})
    install(TARGETS convwatch-worker-${runtime} DESTINATION ${worker_folder} COMPONENT ${runtime})
  endif()
endforeach()
if(TARGET convwatch-server)
  install(TARGETS convwatch-server DESTINATION bin COMPONENT server)
  install(FILES deploy/systemd/convwatch-server.service DESTINATION ${unit_folder} COMPONENT server)
  install(FILES deploy/systemd/convwatch.sysusers DESTINATION lib/sysusers.d RENAME convwatch.conf COMPONENT server)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}/packages")
set(CPACK_PACKAGE_CONTACT "The convwatch project" CACHE STRING "The packages' maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "nightly benchmarks of GPU layers, with regressions flagged")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

# Solver libraries are loaded at run time, so dpkg-shlibdeps cannot see them.
set(CPACK_DEBIAN_AGENT_PACKAGE_NAME convwatch-agent)
set(CPACK_DEBIAN_AGENT_DESCRIPTION
    "The agent times and verifies convolutions and recurrent layers. It includes the CPU back end, oneDNN.")
set(CPACK_DEBIAN_AGENT_PACKAGE_DEPENDS "libdnnl2 | libdnnl3.6")
set(CPACK_DEBIAN_AGENT_PACKAGE_RECOMMENDS ca-certificates)
set(CPACK_DEBIAN_AGENT_PACKAGE_SUGGESTS "convwatch-worker-hip, convwatch-worker-cuda")

set(CPACK_DEBIAN_HIP_PACKAGE_NAME convwatch-worker-hip)
set(CPACK_DEBIAN_HIP_DESCRIPTION "The agent's MIOpen back end, for any ROCm and card. Install MIOpen apart.")
set(CPACK_DEBIAN_HIP_PACKAGE_DEPENDS "convwatch-agent (= ${PROJECT_VERSION})")

set(CPACK_DEBIAN_CUDA_PACKAGE_NAME convwatch-worker-cuda)
set(CPACK_DEBIAN_CUDA_DESCRIPTION "The agent's cuDNN back end. Install the NVIDIA driver and cuDNN 9 apart.")
set(CPACK_DEBIAN_CUDA_PACKAGE_DEPENDS "convwatch-agent (= ${PROJECT_VERSION})")

set(CPACK_DEBIAN_SERVER_PACKAGE_NAME convwatch-server)
set(CPACK_DEBIAN_SERVER_DESCRIPTION "The server stores results in PostgreSQL, analyses them and serves the dashboard.")
# Only --data-dir needs PostgreSQL on the same machine.
set(CPACK_DEBIAN_SERVER_PACKAGE_RECOMMENDS "postgresql-15 | postgresql")
set(CPACK_DEBIAN_SERVER_PACKAGE_CONTROL_EXTRA
    "${CMAKE_CURRENT_LIST_DIR}/debian/server/postinst" "${CMAKE_CURRENT_LIST_DIR}/debian/server/prerm")
set(CPACK_DEBIAN_AGENT_PACKAGE_CONTROL_EXTRA "${CMAKE_CURRENT_LIST_DIR}/debian/agent/prerm")

include(CPack)
