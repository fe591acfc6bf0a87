yolo_test(client_test
  SOURCES formats_test.cc frame_reader_test.cc in_order_test.cc output_paths_test.cc policy_test.cc
  LIBRARIES yolo_client_cli)
