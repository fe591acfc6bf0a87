find_package(GTest CONFIG REQUIRED)

add_library(yolo_testing INTERFACE)
target_link_libraries(yolo_testing INTERFACE GTest::gmock_main yolo_system)
target_compile_definitions(yolo_testing INTERFACE YOLO_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# yolo_test(NAME SOURCES file... LIBRARIES target...): one GoogleTest program, in build/tests/bin.
include(GoogleTest)
function(yolo_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE yolo_testing ${ARG_LIBRARIES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
endfunction()

add_subdirectory(system)
add_subdirectory(kernels)
add_subdirectory(image)
add_subdirectory(model)
add_subdirectory(device)
add_subdirectory(server)
add_subdirectory(client)
add_subdirectory(fuzz)
