# Old comics and newspaper pages, yellowed and scanned askew.
scan:
  weight: 2.1
  scanned: 1
  margin: [0.015, 0.07]
  row_gutter: [0.005, 0.028]
  column_gutter: [0.7, 1.1]
  border: [0.0012, 0.004]
  paper: {white: 1, cream: 0, grey: 0, black: 0, colour: 0}
  rows: [0, 0.8, 7, 3, 1, 0.3]
  columns: [1.4, 6, 3.5, 0.6]
  grid: 0.35
  slanted: 0.1
  inkless: 0.01
  full_bleed: 0
  round: 0.1
  round_overlap: 0.45
  curved_gutters: 0.14
  jagged_gutters: 0.1
  thin_gutters: 0.12
  black_gutters: 0.01
  soft: 0.6
  bars: 0.08
  banner: 0.06
  real_art: 0.5
  staggered: 0.1
  l_shape: 0.07
  wobbly: 0.35
  giant: 0.02
  title: 0.2
  bleed: 0
  overhang: 0.1
  close_up: 0.12
  caption: 0.4
  shaped: 0.13
  underlay: 0
  inset: 0.12
  broken_borders: 0.12
  ornate_borders: 0.03
  legends: 0.03
  band: 0.07
  logo: 0.2
  flush_balloons: 0.6
  look: {colour: 1, inked: 2.5, flat: 7, tint: 0.3, grey: 1.2, line: 1.2, tone: 0.7, stark: 0.8}
  things: 0.12
  balloons: [1, 5, 3.5, 0.6]
  text_size: [0.011, 0.017]
