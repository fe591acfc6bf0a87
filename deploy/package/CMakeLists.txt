# What `cmake --install` puts where, and the Debian packages that `cpack` makes of it.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(data ${CMAKE_INSTALL_DATADIR}/yolo)
set(digits ${PROJECT_SOURCE_DIR}/models/digits)

# Only a package has a service: its unit, the file of its flags, and the scripts that dpkg runs.
function(yolo_systemd_service component)
  set(service yolo-${component})
  set(in_package COMPONENT ${component} EXCLUDE_FROM_ALL)
  install(FILES ${service}.service DESTINATION /lib/systemd/system ${in_package})
  install(FILES sandbox.conf DESTINATION /lib/systemd/system/${service}.service.d ${in_package})
  install(FILES ${service}.flags DESTINATION /etc/default RENAME ${service} ${in_package})
  set(scripts conffiles postinst postrm prerm)
  foreach(script ${scripts})
    configure_file(debian/${script} ${component}/${script} @ONLY)
  endforeach()
  list(TRANSFORM scripts PREPEND ${CMAKE_CURRENT_BINARY_DIR}/${component}/)
  string(TOUPPER CPACK_DEBIAN_${component} prefix)
  set(${prefix}_PACKAGE_CONTROL_EXTRA ${scripts} PARENT_SCOPE)
  set(${prefix}_PACKAGE_DEPENDS "adduser, ${ARGN}" PARENT_SCOPE)
endfunction()

install(TARGETS yolo-model yolo-server COMPONENT server)
install(FILES ${digits}/digits.yolo DESTINATION ${data}/models COMPONENT server)
install(FILES ${digits}/sample.jpg DESTINATION ${data} COMPONENT server)
install(DIRECTORY ../grafana/dashboards ../grafana/provisioning
  DESTINATION ${data}/grafana COMPONENT server)
install(DIRECTORY ../prometheus DESTINATION ${data} COMPONENT server PATTERN compose.yml EXCLUDE)
install(FILES ../haproxy.cfg DESTINATION ${data} COMPONENT server)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT server)
yolo_systemd_service(server ca-certificates)
set(CPACK_DEBIAN_SERVER_PACKAGE_RECOMMENDS yolo-client)
set(CPACK_DEBIAN_SERVER_PACKAGE_SUGGESTS yolo-card)
set(CPACK_DEBIAN_SERVER_DESCRIPTION "yolo-server, yolo-model, the dashboards and the manual.")

install(TARGETS yolo-client COMPONENT client)
set(CPACK_DEBIAN_CLIENT_PACKAGE_DEPENDS fonts-dejavu-core)
set(CPACK_DEBIAN_CLIENT_DESCRIPTION "The command-line client.")

if(YOLO_XRT)
  install(TARGETS yolo-card COMPONENT card)
  if(TARGET yolo-virtual-cards)
    # The program looks for its driver beside itself.
    set(private ${CMAKE_INSTALL_LIBEXECDIR}/yolo)
    install(TARGETS yolo-virtual-cards yolo-virtual-driver DESTINATION ${private} COMPONENT card)
    cmake_path(RELATIVE_PATH private BASE_DIRECTORY ${CMAKE_INSTALL_BINDIR})
    set(link ${CMAKE_CURRENT_BINARY_DIR}/yolo-virtual-cards)
    file(CREATE_LINK ${private}/yolo-virtual-cards ${link} SYMBOLIC)
    install(FILES ${link} TYPE BIN COMPONENT card)
  endif()
  yolo_systemd_service(card init-system-helpers)
  set(CPACK_DEBIAN_CARD_PACKAGE_BREAKS
    "yolo-server (<< ${PROJECT_VERSION}), yolo-server (>> ${PROJECT_VERSION})")
  set(CPACK_DEBIAN_CARD_DESCRIPTION "yolo-card, which drives an FPGA, and yolo-virtual-cards.")
endif()

# The client library. Its headers keep the paths that they have in the source tree.
set(headers ${CMAKE_INSTALL_INCLUDEDIR}/yolo)
set(config ${CMAKE_INSTALL_LIBDIR}/cmake/yolo)
foreach(name client proto system)
  set_target_properties(yolo_${name} PROPERTIES EXPORT_NAME ${name} POSITION_INDEPENDENT_CODE ON)
  install(TARGETS yolo_${name} EXPORT targets COMPONENT client-dev INCLUDES DESTINATION ${headers})
endforeach()
target_compile_features(yolo_client PUBLIC cxx_std_20)
foreach(header client/camera.h client/client.h system/tls.h
               yolo/v1/detector.grpc.pb.h yolo/v1/detector.pb.h)
  cmake_path(GET header PARENT_PATH folder)
  set(origin ${PROJECT_SOURCE_DIR})
  if(header MATCHES "pb.h$")
    set(origin ${PROJECT_BINARY_DIR}/proto)
  endif()
  install(FILES ${origin}/${header} DESTINATION ${headers}/${folder} COMPONENT client-dev)
endforeach()
install(FILES ${PROJECT_SOURCE_DIR}/proto/yolo/v1/detector.proto
  DESTINATION ${headers}/yolo/v1 COMPONENT client-dev)
write_basic_package_version_file(yolo-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES yolo-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/yolo-config-version.cmake
  DESTINATION ${config} COMPONENT client-dev)
install(EXPORT targets NAMESPACE yolo:: FILE yolo-targets.cmake
  DESTINATION ${config} COMPONENT client-dev)
# gRPC's CMake package fails without its plugins.
set(CPACK_DEBIAN_CLIENT-DEV_PACKAGE_DEPENDS
  "libabsl-dev, libgrpc++-dev, libprotobuf-dev, libssl-dev, protobuf-compiler-grpc")
set(CPACK_DEBIAN_CLIENT-DEV_DESCRIPTION "The C++ client library, and the API's .proto file.")

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The project's maintainers" CACHE STRING "The packages' Maintainer field")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "bit-exact YOLO detection on FPGAs and CPUs")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_SECTION graphics)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_STRIP_FILES ON)
include(CPack)
