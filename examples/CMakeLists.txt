# A project of its own, for a copy that `cmake --install` or a package has put in place.
cmake_minimum_required(VERSION 3.25)
project(example)
if(PROJECT_IS_TOP_LEVEL)
  find_package(yolo CONFIG REQUIRED)
endif()

add_executable(example-detect detect.cc)
target_link_libraries(example-detect PRIVATE yolo::client)
set_target_properties(example-detect PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
