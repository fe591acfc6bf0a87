add_executable(example-detect detect.cc)
target_link_libraries(example-detect PRIVATE yolo_client)
set_target_properties(example-detect PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
