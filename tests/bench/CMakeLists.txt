add_executable(peak peak.cc)
add_executable(metrics_cost metrics_cost.cc)
target_link_libraries(metrics_cost PRIVATE yolo_metrics)
set_target_properties(metrics_cost peak
  PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
