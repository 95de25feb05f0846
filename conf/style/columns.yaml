# Four-panel manga: one or two columns, each read from top to bottom.
columns:
  weight: 0.3
  sheet: columns
  rtl: 0.9
  width: [640, 860]
  aspect: [1.4, 2.3]
  row_gutter: [0.01, 0.03]
  slanted: 0
  shared_borders: 0.05
  full_bleed: 0
  wobbly: 0.04
  giant: 0.03
  title: 0
  banner: 0
  text_column: 0.1
  japanese: 0.85
  bleed: 0
  negative: 0.02
  blank: 0
  flush_balloons: 0.4
  freehand: 0
  look: {colour: 1, inked: 1, flat: 0, tint: 0, grey: 1, line: 3, tone: 4, stark: 0}
  backdrop: {scene: 3, drawn: 1.5, plain: 4, effect: 1.5}
  text_size: [0.016, 0.024]
