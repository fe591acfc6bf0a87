// A shift register. Without Resets it maps to shift-register LUTs.
module yolo_delay #(
  parameter int Width  = 1,
  parameter int Cycles = 1,
  parameter bit Resets = 0
) (
  input  logic             clk_i,
  input  logic             rst_i,
  input  logic [Width-1:0] d_i,
  output logic [Width-1:0] q_o
);
  logic [Width-1:0] stage_q[Cycles];

  always_ff @(posedge clk_i) begin
    for (int i = Cycles - 1; i > 0; i--) stage_q[i] <= Resets && rst_i ? '0 : stage_q[i-1];
    stage_q[0] <= Resets && rst_i ? '0 : d_i;
  end

  assign q_o = stage_q[Cycles-1];
endmodule
