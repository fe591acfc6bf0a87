add_library(yolo_xrt_free sensors.cc xclbin_choice.cc)
target_link_libraries(yolo_xrt_free PUBLIC yolo_card_protocol PRIVATE nlohmann_json::nlohmann_json)

# XRT's headers are enough to compile these, so they are checked where its libraries do not exist.
if(XRT_INCLUDE_DIR)
  add_library(yolo_xrt OBJECT
    card_service.cc dispatcher.cc fpga.cc main.cc resident_model.cc serve.cc workspace.cc)
  target_include_directories(yolo_xrt SYSTEM PRIVATE ${XRT_INCLUDE_DIR})
  target_link_libraries(yolo_xrt PRIVATE yolo_host yolo_xrt_free CLI11::CLI11)
endif()

if(YOLO_XRT)
  add_executable(yolo-card)
  # XRT looks for its shim in a folder that Debian does not have, but takes one that is linked in.
  target_link_libraries(yolo-card PRIVATE yolo_xrt ${XRT_API_LIBRARY} uuid
    -Wl,--push-state,--no-as-needed,${XRT_SHIM_LIBRARY},--pop-state)
endif()
