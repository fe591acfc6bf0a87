add_library(yolo_mutate_message mutate_message.cc)
target_link_libraries(yolo_mutate_message PRIVATE protobuf::libprotobuf)

# yolo_fuzz_target(NAME library...): NAME.cc as a library, built only for what links it. Where
# run.sh has set up the build, also the program fuzz_NAME.
function(yolo_fuzz_target name)
  add_library(yolo_fuzz_${name} EXCLUDE_FROM_ALL ${name}.cc)
  target_link_libraries(yolo_fuzz_${name} PRIVATE ${ARGN})
  target_compile_definitions(yolo_fuzz_${name} PRIVATE YOLO_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  if(YOLO_SANITIZE MATCHES fuzzer)
    add_executable(fuzz_${name} libfuzzer_entry.cc)
    target_compile_definitions(fuzz_${name} PRIVATE YOLO_FUZZ_TARGET=${name})
    target_link_libraries(fuzz_${name} PRIVATE yolo_fuzz_${name} yolo_mutate_message)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  endif()
endfunction()

yolo_fuzz_target(card_protocol yolo_card_protocol)
yolo_fuzz_target(darknet_cfg yolo_model_builder)
yolo_fuzz_target(darknet_weights yolo_model_builder)
yolo_fuzz_target(jpeg_scan yolo_image_samples)
yolo_fuzz_target(model_file yolo_compiler yolo_random_plan)
yolo_fuzz_target(onnx_import yolo_onnx)
yolo_fuzz_target(raw_frame yolo_image)
yolo_fuzz_target(request_payloads yolo_payloads yolo_kserve_proto yolo_proto)

# Never built. It gives clang-tidy a command for the file in any build.
add_library(yolo_libfuzzer_entry OBJECT EXCLUDE_FROM_ALL libfuzzer_entry.cc)
target_compile_definitions(yolo_libfuzzer_entry PRIVATE YOLO_FUZZ_TARGET=raw_frame)

yolo_test(mutation_test SOURCES mutation_test.cc
  LIBRARIES yolo_fuzz_card_protocol yolo_fuzz_darknet_weights yolo_fuzz_raw_frame
            yolo_fuzz_request_payloads yolo_mutate_message)
