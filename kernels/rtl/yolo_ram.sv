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
  logic [Width-1:0] read_q;

  if (Ultra) begin : g_ultra
    (* ram_style = "ultra", no_rw_check *) logic [Width-1:0] rows_q[Depth];
    always_ff @(posedge clk_i) if (write_i) rows_q[write_row_i] <= data_i;
    always_ff @(posedge clk_i) read_q <= rows_q[read_row_i];
  end else begin : g_any
    (* no_rw_check *) logic [Width-1:0] rows_q[Depth];
    always_ff @(posedge clk_i) if (write_i) rows_q[write_row_i] <= data_i;
    always_ff @(posedge clk_i) read_q <= rows_q[read_row_i];
  end

  always_ff @(posedge clk_i) data_o <= read_q;
endmodule
