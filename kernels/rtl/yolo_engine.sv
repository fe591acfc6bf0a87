// The whole core, below the generated top that names its pins. docs/accelerator.md describes it.
//
//   fetch -+-> gatherer ----> activations -+
//          +-> two fillers -> weights -----+-> lanes -> requantisers -> writer
//          +-> walker ------> sequencer ---+
//
// The three queues run on their own. An instruction waits until the others have got far enough.
module yolo_engine
  import yolo_isa_pkg::*;
  import yolo_pkg::*;
#(
  parameter int CodePort   = 0,
  parameter int TensorPort = 1,
  parameter int WeightPort = 2  // And the next.
) (
  input  logic         clk_i,
  input  logic         rst_ni,
  output logic         interrupt_o,
  input  control_in_t  control_i,
  output control_out_t control_o,

  input  read_in_t     read_i[4],
  output read_out_t    read_o[4],
  input  write_in_t    write_i[4],
  output write_out_t   write_o[4]
);
  logic rst_q;
  always_ff @(posedge clk_i) rst_q <= !rst_ni;

  arguments_t arguments;
  outcome_e outcome, fetch_verdict, verdict_q;
  logic start, cancel, idle, done, halt, report_run, steps, active;
  logic moved_q, ports_idle_q, bus_error_q;

  yolo_control u_control (
    .clk_i, .rst_i(rst_q), .axi_i(control_i), .axi_o(control_o), .interrupt_o,
    .arguments_o(arguments),
    .start_o(start), .cancel_o(cancel), .idle_i(idle), .done_i(done), .outcome_i(outcome)
  );
  yolo_supervisor u_supervisor (
    .clk_i, .rst_i(rst_q), .start_i(start), .cancel_i(cancel), .idle_o(idle), .done_o(done),
    .outcome_o(outcome), .verdict_i(verdict_q), .moved_i(moved_q), .ports_idle_i(ports_idle_q),
    .bus_error_i(bus_error_q), .halt_o(halt), .report_o(report_run)
  );

  // Buffers are aligned, which shortens the address adders.
  localparam logic [63:0] Aligned = ~(64'(BufferAlignment) - 1);
  logic misaligned;
  assign misaligned = ((arguments.code | arguments.reports | arguments.tensors |
                        arguments.weights_low | arguments.weights_high) & ~Aligned) != 0;

  port_state_t ports[6];  // Four readers, then two writers.
  progress_t progress;
  mode_t mode;
  logic [8*InstructionBytes-1:0] instruction;
  logic push_gather, push_fill, push_compute, unused_bits;
  logic [3:0] room, queue_idle;
  activation_write_t activation_write;
  table_write_t table_write[2];

  assign unused_bits = ^{instruction, write_i[WeightPort], write_i[WeightPort+1]};

  yolo_fetch u_fetch (
    .clk_i, .rst_i(rst_q), .halt_i(halt), .base_i(arguments.code & Aligned),
    .first_i(arguments.first_instruction), .count_i(arguments.instructions),
    .verdict_o(fetch_verdict), .mode_o(mode), .instruction_o(instruction),
    .gather_o(push_gather), .fill_o(push_fill), .compute_o(push_compute), .room_i(&room),
    .state_o(ports[CodePort]), .axi_o(read_o[CodePort]), .axi_i(read_i[CodePort])
  );

  yolo_gatherer u_gatherer (
    .clk_i, .rst_i(rst_q), .halt_i(halt), .base_i(arguments.tensors & Aligned),
    .read_i(progress.read), .stored_i(progress.stored), .gathered_o(progress.gathered),
    .idle_o(queue_idle[2]), .push_i(push_gather), .gather_i(instruction[$bits(gather_t)-1:0]),
    .room_o(room[2]), .write_o(activation_write),
    .state_o(ports[TensorPort]), .axi_o(read_o[TensorPort]), .axi_i(read_i[TensorPort])
  );

  for (genvar half = 0; half < 2; half++) begin : g_half
    yolo_filler #(.SecondHalf(half == 1)) u_filler (
      .clk_i, .rst_i(rst_q), .halt_i(halt),
      .base_i((half == 0 ? arguments.weights_low : arguments.weights_high) & Aligned),
      .read_i(progress.read), .stored_i(progress.stored), .filled_o(progress.filled[half]),
      .idle_o(queue_idle[half]), .push_i(push_fill), .fill_i(instruction[$bits(fill_t)-1:0]),
      .room_o(room[half]), .write_o(table_write[half]),
      .state_o(ports[WeightPort+half]), .axi_o(read_o[WeightPort+half]),
      .axi_i(read_i[WeightPort+half])
    );
    assign write_o[WeightPort+half] = '0;
  end

  compute_t compute;
  group_t group;
  operands_t operands;
  action_t action;
  delivery_t delivery;
  store_t result, report;
  logic group_valid, take, lacks_inputs, lacks_weights, last_read, array_idle, stored;
  logic result_room, report_room, reporter_ready, room_q, report_layer, unused_stored;
  logic [1:0] out_of_range;

  yolo_walker u_walker (
    .clk_i, .rst_i(halt), .gathered_i(progress.gathered), .filled_i(progress.filled),
    .idle_o(queue_idle[3]), .lacks_inputs_o(lacks_inputs), .lacks_weights_o(lacks_weights),
    .push_i(push_compute), .compute_i(instruction[$bits(compute_t)-1:0]), .room_o(room[3]),
    .valid_o(group_valid), .take_i(take), .compute_o(compute), .group_o(group)
  );
  yolo_sequencer u_sequencer (
    .clk_i, .rst_i(halt), .write_i(table_write[0]),
    .valid_i(group_valid), .take_o(take), .compute_i(compute), .group_i(group),
    .room_i(room_q), .active_o(active), .steps_o(steps), .reports_o(report_layer),
    .operands_o(operands), .action_o(action), .delivery_o(delivery), .last_read_o(last_read)
  );
  yolo_array u_array (
    .clk_i, .rst_i(halt), .mode_i(mode), .activation_write_i(activation_write),
    .table_write_i(table_write), .operands_i(operands), .action_i(action), .delivery_i(delivery),
    .last_read_i(last_read), .read_o(progress.read), .idle_o(array_idle), .store_o(result)
  );
  yolo_writer u_results (
    .clk_i, .rst_i(rst_q), .halt_i(halt), .base_i(arguments.tensors & Aligned),
    .limit_i(arguments.tensor_words), .state_o(ports[4]), .out_of_range_o(out_of_range[0]),
    .store_i(result), .room_o(result_room), .stored_o(stored),
    .axi_o(write_o[TensorPort]), .axi_i(write_i[TensorPort])
  );

  yolo_reporter u_reporter (
    .clk_i, .rst_i(idle), .outcome_i(outcome),
    .activity_i('{busy: steps, input_stall: !active && lacks_inputs,
                  weight_stall: !active && lacks_weights, output_stall: active && !steps}),
    .layer_i(report_layer), .run_i(report_run), .ready_o(reporter_ready), .store_o(report)
  );

  // If a layer's report goes out of range, the writer is cleared to make way for the run's.
  logic halt_reports_q;
  always_ff @(posedge clk_i) halt_reports_q <= idle || (halt && out_of_range[1]);

  yolo_writer #(.Depth(32), .Slack(8)) u_reports (
    .clk_i, .rst_i(rst_q), .halt_i(halt_reports_q),
    .base_i(arguments.reports & Aligned),
    .limit_i((arguments.reports & ~Aligned) != 0 ? 0 : Reports * ReportBytes / WordBytes),
    .state_o(ports[5]), .out_of_range_o(out_of_range[1]),
    .store_i(report), .room_o(report_room), .stored_o(unused_stored),
    .axi_o(write_o[CodePort]), .axi_i(write_i[CodePort])
  );

  logic [5:0] port_idle, port_moved, port_error;
  count_t stored_q;
  logic [3:0] finished_q;  // Long enough for any hand-over between the parts to show.

  for (genvar i = 0; i < 6; i++) begin : g_port
    assign {port_idle[i], port_moved[i], port_error[i]} = ports[i];
  end
  assign progress.stored = stored_q;

  always_ff @(posedge clk_i) begin
    room_q <= result_room && report_room && reporter_ready;
    stored_q <= halt ? '0 : stored_q + count_t'(stored);
    {ports_idle_q, moved_q, bus_error_q} <= {&port_idle, |port_moved || action.adds, |port_error};
    finished_q <= {finished_q[2:0],
                   fetch_verdict == IsDone && &queue_idle && !active && array_idle && ports_idle_q};
    if (halt) verdict_q <= misaligned ? IsBadArgument : IsRunning;
    else if (bus_error_q) verdict_q <= IsBusError;
    else if (out_of_range != 0) verdict_q <= IsOutOfRange;
    else if (fetch_verdict != IsDone || &finished_q) verdict_q <= fetch_verdict;
  end
endmodule
