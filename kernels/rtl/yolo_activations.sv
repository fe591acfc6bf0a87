// The activation buffer. It gives the lanes a run of consecutive words from any address, with
// padding in place of those that lie outside the image. That takes six cycles.
//
// Words are dealt out over a power of two of banks, so a run hits no bank twice. A rotation then
// brings each word to its lane.
module yolo_activations
  import yolo_isa_pkg::*;
  import yolo_pkg::*;
(
  input  logic              clk_i,
  input  activation_write_t write_i,
  input  table_write_t      pad_write_i,

  input  slot_t             at_i,
  input  logic [Lanes-1:0]  padded_i,
  input  logic [9:0]        pad_row_i,
  output word_t             words_o[Lanes]
);
  localparam int BankBits = $clog2(Lanes);
  localparam int Banks = 1 << BankBits;
  localparam int RowBits = ActivationBits - BankBits;

  word_t read[Banks];

  for (genvar bank = 0; bank < Banks; bank++) begin : g_bank
    logic [RowBits-1:0] row_q;
    always_ff @(posedge clk_i) row_q <= RowBits'((at_i + slot_t'(Banks - 1 - bank)) >> BankBits);

    yolo_ram #(.Width(WordBits), .Depth(1 << RowBits), .Ultra(UltraRam)) u_ram (
      .clk_i, .write_i(write_i.valid && write_i.at[BankBits-1:0] == BankBits'(bank)),
      .write_row_i(write_i.at[ActivationBits-1:BankBits]), .data_i(write_i.data),
      .read_row_i(row_q), .data_o(read[bank])
    );
  end

  logic [BankBits-1:0] turn;
  logic [1:0] fine_turn_q;
  logic [Lanes-1:0] padded;
  logic [9:0] pad_row;
  word_t pad, coarse_q[Banks], fine_q[Lanes];
  logic unused_fields;

  yolo_delay #(.Width(BankBits + 10), .Cycles(3)) u_turn (
    .clk_i, .rst_i(1'b0), .d_i({at_i[BankBits-1:0], pad_row_i}), .q_o({turn, pad_row})
  );
  yolo_delay #(.Width(Lanes), .Cycles(5)) u_padded (
    .clk_i, .rst_i(1'b0), .d_i(padded_i), .q_o(padded)
  );
  yolo_ram #(.Width(WordBits), .Depth(PadRows)) u_pads (
    .clk_i, .write_i(pad_write_i.valid && pad_write_i.target == ToPads),
    .write_row_i(pad_write_i.row[9:0]), .data_i(pad_write_i.data), .read_row_i(pad_row),
    .data_o(pad)
  );
  assign unused_fields = ^pad_write_i;

  // Each of the two turns is a choice of four at most, which is one LUT.
  always_ff @(posedge clk_i) begin
    fine_turn_q <= turn[1:0];
    for (int i = 0; i < Banks; i++) begin
      coarse_q[i] <= read[i];
      for (int by = 4; by < Banks; by += 4) begin
        if (int'(turn) / 4 == by / 4) coarse_q[i] <= read[(i+by)%Banks];
      end
    end
    for (int lane = 0; lane < Lanes; lane++) begin
      unique case (fine_turn_q)
        0: fine_q[lane] <= coarse_q[lane];
        1: fine_q[lane] <= coarse_q[(lane+1)%Banks];
        2: fine_q[lane] <= coarse_q[(lane+2)%Banks];
        3: fine_q[lane] <= coarse_q[(lane+3)%Banks];
      endcase
      words_o[lane] <= padded[lane] ? pad : fine_q[lane];
    end
  end
endmodule
