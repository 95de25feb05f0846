# Horizontal strips of one or two rows, often cropped to their borders.
strip:
  weight: 1.1
  sheet: strip
  width: [520, 1400]
  aspect: [0.27, 0.72]
  margin: [0.004, 0.04]
  cropped: 0.5
  row_gutter: [0.008, 0.04]
  column_gutter: [0.8, 1.1]
  columns: [0.4, 1.5, 5, 4.5, 0.7]
  grid: 0.4
  slanted: 0.08
  shared_borders: 0.26
  inkless: 0.08
  full_bleed: 0.06
  staggered: 0.04
  inset: 0.05
  l_shape: 0.01
  round_overlap: 0.03
  round: 0.13
  curved_gutters: 0.02
  jagged_gutters: 0.02
  posters: 0.17
  text_frame: 0.05
  bars: 0.02
  wobbly: 0.35
  giant: 0
  title: 0.15
  stick_figures: 0.28
  bleed: 0
  negative: 0.13
  overhang: 0.07
  close_up: 0.1
  caption: 0.1
  underlay: 0.01
  freehand: 0.22
  soft: 0.2
  real_art: 0.4
  broken_borders: 0.07
  flush_balloons: 0.25
  look: {colour: 4, inked: 2, flat: 1.5, tint: 0.5, grey: 1, line: 4, tone: 1, stark: 1}
  backdrop: {scene: 3, drawn: 1.5, plain: 6, effect: 0.3}
  text_size: [0.015, 0.028]
