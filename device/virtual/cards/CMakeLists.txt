add_library(yolo-virtual-driver MODULE preload.cc render_node.cc)
target_include_directories(yolo-virtual-driver SYSTEM PRIVATE ${XRT_INCLUDE_DIR})
target_link_libraries(yolo-virtual-driver PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(yolo-virtual-driver PROPERTIES
  CXX_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
# It is loaded into any program, and most have no sanitizer.
target_compile_options(yolo-virtual-driver PRIVATE -fno-sanitize=all)
target_link_options(yolo-virtual-driver PRIVATE -fno-sanitize=all)

add_executable(yolo-virtual-cards
  bank.cc card.cc commands.cc compute_unit.cc floorplan.cc kernel.cc main.cc recording.cc
  sysfs_entry.cc)
target_include_directories(yolo-virtual-cards SYSTEM PRIVATE ${XRT_INCLUDE_DIR})
target_compile_definitions(yolo-virtual-cards PRIVATE
  YOLO_VIRTUAL_DRIVER="$<TARGET_FILE_NAME:yolo-virtual-driver>")
target_link_libraries(yolo-virtual-cards PRIVATE yolo_rtl CLI11::CLI11 uuid)
add_dependencies(yolo-virtual-cards yolo-virtual-driver)
