# Unlike any shipped style: dozens of small slanted frames, with no ink, on coloured paper.
mosaic:
  rows: [0, 0, 0, 0, 0, 0, 1, 1]
  columns: [0, 0, 0, 0, 0, 1, 1]
  slanted: 1
  inkless: 1
  row_gutter: [0.004, 0.008]
  paper: {white: 0, cream: 0, grey: 0, black: 0, colour: 1}
  text_size: [0.008, 0.011]
  splash: 0
  frameless: 0
  stack: 0
