# Packages the core as yolo_core.xo. Vivado runs it in a board's folder of generated files.
proc contents {path} {
  set file [open $path]
  set text [read $file]
  close $file
  return $text
}

regexp {"part": "([^"]+)"} [contents board.json] -> part
create_project -force -part $part yolo_core project
add_files -norecurse [split [string trim [contents sources.f]] "\n"]
set_property top yolo_core [current_fileset]
update_compile_order -fileset sources_1

ipx::package_project -root_dir ip -vendor yolo -library kernel -taxonomy /KernelIP \
  -import_files -force -set_current true
set core [ipx::current_core]
set_property sdx_kernel true $core
set_property sdx_kernel_type rtl $core
set_property ipi_drc {ignore_freq_hz true} $core
foreach {match port} [regexp -all -inline {<port name="(\w+)"} [contents kernel.xml]] {
  ipx::associate_bus_interfaces -busif $port -clock ap_clk $core
  if {$port eq "s_axi_control"} continue
  # The interconnect is sized from these, and the default allows two transfers in flight.
  foreach {name value} {NUM_READ_OUTSTANDING 16 NUM_WRITE_OUTSTANDING 32 MAX_BURST_LENGTH 16} {
    set parameter [ipx::add_bus_parameter $name [ipx::get_bus_interfaces $port -of_objects $core]]
    set_property value $value $parameter
    set_property value_source constant $parameter
  }
}
ipx::create_xgui_files $core
ipx::update_checksums $core
ipx::save_core $core
close_project

package_xo -force -xo_path yolo_core.xo -kernel_name yolo_core -ip_directory ip -kernel_xml kernel.xml
