# Black and white, with screentone, thin side gutters and much bleed.
manga:
  weight: 3.8
  rtl: 0.95
  width: [827, 827]
  aspect: [1.415, 1.415]
  margin: [0.04, 0.115]
  cropped: 0.03
  row_gutter: [0.012, 0.04]
  column_gutter: [0.2, 0.6]
  border: [0.0015, 0.0045]
  paper: {white: 14, cream: 0.4, grey: 0.3, black: 1, colour: 0}
  rows: [0.1, 2, 7, 2.5, 0.5]
  columns: [4.8, 5, 1.6, 0.2]
  grid: 0.01
  slanted: 0.5
  shared_borders: 0.24
  inkless: 0
  full_bleed: 0.2
  staggered: 0.07
  rounded_corners: 0
  round: 0.01
  round_overlap: 0.01
  curved_gutters: 0.01
  jagged_gutters: 0.01
  black_gutters: 0.07
  banner: 0.01
  text_column: 0.06
  joined_balloons: 0.25
  wobbly: 0.02
  giant: 0.1
  title: 0.03
  stick_figures: 0
  japanese: 0.8
  stack: 0.2
  bleed: 0.25
  negative: 0.09
  overhang: 0.2
  close_up: 0.45
  caption: 0.14
  sound: 0.18
  standing: 0.1
  underlay: 0.03
  inset: 0.13
  corner_inset: 0.12
  hidden_gutters: 0.22
  band: 0.006
  real_borders: 0.15
  shaped: 0.015
  freehand: 0.01
  broken_borders: 0.015
  faint_borders: 0.1
  ornate_borders: 0.01
  legends: 0
  flush_balloons: 0.35
  crowd: 0.04
  things: 0.25
  look: {colour: 0.8, inked: 0.9, flat: 0, tint: 0, grey: 4, line: 1.7, tone: 4, stark: 0.5}
  backdrop: {scene: 5, drawn: 1.5, plain: 3, effect: 1.3}
  figures: [2.3, 6, 2, 0.3]
  balloons: [1.7, 5, 3.5, 0.8]
  text_size: [0.015, 0.03]
