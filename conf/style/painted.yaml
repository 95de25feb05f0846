# Painted frames with no ink borders.
painted:
  weight: 0.8
  inkless: 0.9
  shared_borders: 0
  row_gutter: [0.008, 0.035]
  column_gutter: [0.8, 1.1]
  wobbly: 0.3
  rounded_corners: 0.12
  diagonal: 0.14
  round: 0.1
  staggered: 0.04
  negative: 0.04
  stick_figures: 0
  scanned: 0.02
  caption: 0.06
  broken_borders: 0
  look: {colour: 8, inked: 1, flat: 0.5, tint: 1.5, grey: 1, line: 0, stark: 0}
  backdrop: {scene: 8, drawn: 1, plain: 2, effect: 0.2}
  balloons: [4, 5, 2]
