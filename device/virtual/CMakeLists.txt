add_library(yolo_virtual interpreter.cc loaded_program.cc)
target_link_libraries(yolo_virtual PUBLIC yolo_head_kernel yolo_host PRIVATE absl::cleanup)

# Asked of the program, since in a cross build pkg-config knows only the sysroot.
execute_process(COMMAND verilator --getenv VERILATOR_ROOT OUTPUT_VARIABLE verilator_root
  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
set(verilator_include ${verilator_root}/include)
add_library(yolo_rtl
  rtl/axi_memory.cc rtl/rtl_core.cc
  ${verilator_include}/verilated.cpp ${verilator_include}/verilated_threads.cpp)
target_include_directories(yolo_rtl SYSTEM PRIVATE ${verilator_include} ${verilator_include}/vltstd)
target_link_libraries(yolo_rtl PUBLIC yolo_virtual Threads::Threads)
set_source_files_properties(
  ${verilator_include}/verilated.cpp ${verilator_include}/verilated_threads.cpp
  PROPERTIES COMPILE_OPTIONS -w)

# Boards with the same shape of core share a model. Verilator names its own files, so make builds them.
set(shapes Small Medium Large)
set(boards zynq7020 kv260 zcu104)
foreach(shape board IN ZIP_LISTS shapes boards)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${shape})
  set(archive ${folder}/V${shape}__ALL.a)
  add_custom_command(OUTPUT ${archive} ${folder}/V${shape}.h
    COMMAND verilator --cc -Wall --assert -O3 --x-assign fast --x-initial unique
            --output-split 60000 --top-module yolo_core --prefix V${shape} --Mdir ${folder}
            ${YOLO_RTL_${board}}
    COMMAND make --silent --no-print-directory -j2 -C ${folder} -f V${shape}.mk V${shape}__ALL.a
            CXX=${CMAKE_CXX_COMPILER} OPT_FAST=-O1 > ${folder}/make.log
    COMMAND ${CMAKE_COMMAND} -E touch ${archive} ${folder}/V${shape}.h
    DEPENDS ${YOLO_RTL_${board}} COMMENT "Verilating the core of ${board}" VERBATIM)

  add_library(yolo_pins_${board} rtl/pins.cc ${folder}/V${shape}.h)
  add_dependencies(yolo_pins_${board} board-${board})
  target_compile_definitions(yolo_pins_${board} PRIVATE
    YOLO_MODEL=V${shape} YOLO_MODEL_HEADER="V${shape}.h" YOLO_MAKE_PINS=Make${shape}Pins)
  target_include_directories(yolo_pins_${board} SYSTEM PRIVATE
    ${folder} ${verilator_include} ${verilator_include}/vltstd)
  target_link_libraries(yolo_pins_${board} PRIVATE ${archive} yolo_rtl)
  target_link_libraries(yolo_rtl PRIVATE yolo_pins_${board})
endforeach()

# Virtual cards stand in for the Alveo's driver, which an XRT that is built for Zynq does not know.
find_file(XOCL_HEADER xocl_ioctl.h HINTS ${xrt_hints} PATH_SUFFIXES include xrt)
if(YOLO_XRT AND XOCL_HEADER)
  add_subdirectory(cards)
endif()
