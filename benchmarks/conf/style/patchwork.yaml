# The style on which the fine-tuning recipe was chosen: two dozen inkless frames that all but touch, on grey or black.
patchwork:
  rows: [0, 0, 0, 0, 1, 1]
  columns: [0, 0, 0, 1, 1]
  slanted: 0.5
  inkless: 1
  row_gutter: [0.003, 0.006]
  paper: {white: 0, cream: 0, grey: 1, black: 1, colour: 0}
  look: {colour: 0, inked: 0, tint: 1, grey: 1, line: 0, stark: 0}
  text_size: [0.009, 0.012]
  splash: 0
  frameless: 0
  stack: 0
