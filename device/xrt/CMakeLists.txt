add_library(yolo_xrt_free sensors.cc xclbin_choice.cc)
target_link_libraries(yolo_xrt_free PUBLIC yolo_card_protocol PRIVATE nlohmann_json::nlohmann_json)

if(YOLO_XRT)
  add_executable(yolo-card
    card_service.cc dispatcher.cc fpga.cc main.cc resident_model.cc serve.cc workspace.cc)
  target_include_directories(yolo-card SYSTEM PRIVATE ${XRT_INCLUDE_DIR})
  # XRT looks for its shim in a folder that Debian does not have, but takes one that is linked in.
  target_link_libraries(yolo-card PRIVATE yolo_host yolo_xrt_free CLI11::CLI11 ${XRT_API_LIBRARY} uuid
    -Wl,--push-state,--no-as-needed,${XRT_SHIM_LIBRARY},--pop-state)
endif()
