# Read by cpack. The host's dpkg knows none of the sysroot's libraries, so without the sysroot's own
# list a package would depend on none of them.
set(SHLIBDEPS_EXECUTABLE
  env DEB_HOST_ARCH=${CPACK_DEBIAN_PACKAGE_ARCHITECTURE} dpkg-shlibdeps -L${CPACK_YOLO_SHLIBS})
