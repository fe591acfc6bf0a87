# xclbin-BOARD packages both kernels and links them. It exists once -DYOLO_PLATFORM_BOARD names the
# board's Vitis platform. docs/bring-up.md says what has and has not been tried.
function(yolo_add_vitis_targets board folder sources)
  set(YOLO_PLATFORM_${board} "" CACHE STRING "The Vitis platform of ${board}: a name or an .xpfm file")
  if(NOT YOLO_PLATFORM_${board})
    return()
  endif()
  set(vitis v++ --target hw --platform ${YOLO_PLATFORM_${board}})
  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  file(GLOB head ${here}/../hls/*)

  add_custom_command(OUTPUT ${folder}/yolo_core.xo
    COMMAND vivado -mode batch -source ${here}/package_core.tcl
    DEPENDS ${sources} ${folder}/kernel.xml ${here}/package_core.tcl
    WORKING_DIRECTORY ${folder} USES_TERMINAL VERBATIM)
  add_custom_command(OUTPUT ${folder}/yolo_head.xo
    COMMAND ${vitis} --compile --kernel yolo_head --config head.cfg --include ${PROJECT_SOURCE_DIR}
            --hls.pre_tcl ${here}/head.tcl --output yolo_head.xo ${here}/../hls/head_kernel.cc
    DEPENDS ${head} ${folder}/head.cfg ${here}/head.tcl
    WORKING_DIRECTORY ${folder} USES_TERMINAL VERBATIM)

  # link.cfg names the head only where there is room for it.
  set(kernels ${folder}/yolo_core.xo ${folder}/yolo_head.xo)
  if(board STREQUAL zynq7020)
    list(POP_BACK kernels)
  endif()
  add_custom_command(OUTPUT ${folder}/${board}.xclbin
    COMMAND ${vitis} --link --config link.cfg --output ${board}.xclbin ${kernels}
    DEPENDS ${kernels} ${folder}/link.cfg
    WORKING_DIRECTORY ${folder} USES_TERMINAL VERBATIM)
  add_custom_target(xclbin-${board} DEPENDS ${folder}/${board}.xclbin)
  add_dependencies(xclbin-${board} board-${board})
endfunction()
