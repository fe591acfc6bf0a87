// One write port and one read port. A read takes two cycles. What it gives while the same row is
// being written is undefined.
module yolo_ram #(
  parameter int Width = 1,
  parameter int Depth = 2,
  parameter bit Ultra = 0,
  localparam int Bits = $clog2(Depth)
) (
  input  logic             clk_i,

  input  logic             write_i,
  input  logic [Bits-1:0]  write_row_i,
  input  logic [Width-1:0] data_i,

  input  logic [Bits-1:0]  read_row_i,
  output logic [Width-1:0] data_o
);
  logic [Width-1:0] read;

  if (Ultra) begin : g_ultra
    (* ram_style = "ultra", no_rw_check *) logic [Width-1:0] rows_q[Depth];
    always_ff @(posedge clk_i) if (write_i) rows_q[write_row_i] <= data_i;
    always_ff @(posedge clk_i) read <= rows_q[read_row_i];
  end else if (Depth != 1 << Bits) begin : g_split
    // Vivado would round the depth up to a power of two. This takes one and a half times one.
    localparam int Lower = 1 << (Bits - 1);
    (* no_rw_check *) logic [Width-1:0] lower_rows_q[Lower];
    (* no_rw_check *) logic [Width-1:0] upper_rows_q[Lower/2];
    logic [Width-1:0] lower_q, upper_q;
    logic is_upper_q;

    always_ff @(posedge clk_i) begin
      if (write_i && !write_row_i[Bits-1]) lower_rows_q[write_row_i[Bits-2:0]] <= data_i;
      if (write_i && write_row_i[Bits-1]) upper_rows_q[write_row_i[Bits-3:0]] <= data_i;
      lower_q <= lower_rows_q[read_row_i[Bits-2:0]];
      upper_q <= upper_rows_q[read_row_i[Bits-3:0]];
      is_upper_q <= read_row_i[Bits-1];
    end
    assign read = is_upper_q ? upper_q : lower_q;
  end else begin : g_any
    (* no_rw_check *) logic [Width-1:0] rows_q[Depth];
    always_ff @(posedge clk_i) if (write_i) rows_q[write_row_i] <= data_i;
    always_ff @(posedge clk_i) read <= rows_q[read_row_i];
  end

  always_ff @(posedge clk_i) data_o <= read;
endmodule
