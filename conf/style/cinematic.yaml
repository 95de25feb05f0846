# Today's action comics: wide, dark frames that bleed, overlap and lie on one another.
cinematic:
  weight: 0.8
  aspect: [1.48, 1.56]
  row_gutter: [0.005, 0.02]
  paper: {white: 6, cream: 0, grey: 0.3, black: 3.5, colour: 0.3}
  rows: [0.2, 1.5, 4, 4, 2.5]
  columns: [7, 3, 1.5, 0.7, 0.3]
  grid: 0.05
  inkless: 0.12
  staggered: 0.3
  inset: 0.3
  underlay: 0.3
  round: 0.01
  round_overlap: 0.01
  curved_gutters: 0.01
  shaped: 0.02
  wobbly: 0.05
  freehand: 0
  splash: 0.07
  scanned: 0.02
  soft: 0.04
  legends: 0
  flush_balloons: 0.05
  stick_figures: 0
  bleed: 0.25
  negative: 0.04
  caption: 0.3
  look: {colour: 4, inked: 6, flat: 1, tint: 1, grey: 0.3, line: 0, stark: 0.4}
  backdrop: {scene: 8, drawn: 1.5, plain: 1.5, effect: 0.6}
  text_size: [0.01, 0.015]
