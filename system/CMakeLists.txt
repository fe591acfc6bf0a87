find_package(OpenSSL REQUIRED)

add_library(yolo_system
  address.cc child_process.cc cpu_limit.cc files.cc sha256.cc shared_memory.cc sysfs.cc tls.cc
  tokens.cc worker_pool.cc)
target_link_libraries(yolo_system
  PUBLIC absl::function_ref absl::status absl::statusor absl::str_format absl::strings
         absl::synchronization absl::time Threads::Threads
  PRIVATE absl::cleanup OpenSSL::SSL)
target_compile_definitions(yolo_system PUBLIC $<BUILD_INTERFACE:YOLO_VERSION="${PROJECT_VERSION}">)
