// The weight buffer. Multiplier j of a cascade gets its weight 3 + j cycles after the row is given.
// Delaying the address is far cheaper than delaying the weights would be.
module yolo_weights
  import yolo_isa_pkg::*;
  import yolo_pkg::*;
(
  input  logic         clk_i,
  input  logic         wide_i,
  input  table_write_t write_i[2],

  input  logic [11:0]  row_i,
  output weight_t      weights_o[Pairs][2][Chain]
);
  localparam int RowBits = $clog2(WeightRows);
  localparam int Columns = RowWords / WordBytes;  // For each multiplier of a pair.

  logic [RowBits-1:0] rows[Chain];
  logic unused_bits;

  assign rows[0] = row_i[RowBits-1:0];
  assign unused_bits = ^{row_i, write_i[0].row, write_i[1].row};

  for (genvar j = 1; j < Chain; j++) begin : g_skew
    logic [RowBits-1:0] row_q;
    always_ff @(posedge clk_i) row_q <= rows[j-1];
    assign rows[j] = row_q;
  end

  for (genvar half = 0; half < 2; half++) begin : g_half
    for (genvar column = 0; column < RowWords / 2; column++) begin : g_column
      localparam int J = column / Columns;
      logic [WordBits/16-1:0][15:0] read;

      yolo_ram #(.Width(WordBits), .Depth(WeightRows), .Ultra(UltraRam)) u_ram (
        .clk_i,
        .write_i(write_i[half].valid && write_i[half].target == ToWeights &&
                 write_i[half].column == 3'(column)),
        .write_row_i(write_i[half].row[RowBits-1:0]), .data_i(write_i[half].data),
        .read_row_i(rows[J]), .data_o(read)
      );

      for (genvar i = 0; i < WordBits / 16; i++) begin : g_pair
        weight_t weight_q;
        always_ff @(posedge clk_i) begin
          weight_q <= wide_i ? weight_t'(signed'(read[i]))
                             : {read[i][15:8], FieldBits'(signed'(read[i][7:0]))};
        end
        assign weights_o[column%Columns*WordBits/16+i][half][J] = weight_q;
      end
    end
  end
endmodule
