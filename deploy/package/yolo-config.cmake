# find_package(yolo) gives the target yolo::client.
include(CMakeFindDependencyMacro)
find_dependency(absl CONFIG)
find_dependency(OpenSSL)
find_dependency(Protobuf)
find_dependency(gRPC CONFIG)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/yolo-targets.cmake)
