# A few simple frames, often drawn by hand or parted by single lines.
webcomic:
  weight: 0.9
  width: [600, 900]
  aspect: [0.7, 1.5]
  margin: [0.005, 0.06]
  cropped: 0.35
  row_gutter: [0.006, 0.045]
  column_gutter: [0.8, 1.1]
  border: [0.0015, 0.009]
  rows: [0.5, 6, 4, 1.2]
  columns: [3, 7, 2, 0.2]
  grid: 0.45
  slanted: 0.06
  diagonal: 0.01
  shared_borders: 0.22
  curved_gutters: 0.01
  jagged_gutters: 0.01
  dense: 0
  inkless: 0.1
  full_bleed: 0.14
  staggered: 0.04
  inset: 0.05
  underlay: 0.01
  standing: 0
  l_shape: 0.01
  round_overlap: 0.01
  shaped: 0.03
  rounded_corners: 0.08
  wobbly: 0.25
  freehand: 0.35
  broken_borders: 0.05
  giant: 0
  title: 0.25
  legends: 0.03
  stick_figures: 0.4
  scanned: 0.04
  soft: 0.04
  bars: 0.01
  bleed: 0
  stack: 0.04
  overhang: 0.04
  close_up: 0.15
  things: 0.35
  props: 0.25
  posters: 0.15
  text_frame: 0.04
  caption: 0.12
  look: {colour: 5, inked: 1.5, flat: 1, tint: 0.5, grey: 1.5, line: 4, stark: 0.7}
  backdrop: {scene: 3, drawn: 1.5, plain: 6, effect: 0.3}
  text_size: [0.018, 0.034]
