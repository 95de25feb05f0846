# Two facing pages in one image.
spread:
  weight: 0.4
  sheet: spread
  rtl: 0.6
  width: [640, 827]
  aspect: [1.35, 1.5]
  margin: [0.04, 0.1]
  column_gutter: [0.3, 0.9]
  slanted: 0.35
  title: 0.02
  japanese: 0.6
  scanned: 0.4
  bleed: 0.2
  corner_inset: 0.06
  hidden_gutters: 0.12
  standing: 0.04
  flush_balloons: 0.3
  look: {colour: 1, inked: 2, flat: 1, tint: 0.5, grey: 1, line: 2, tone: 4, stark: 0.3}
  text_size: [0.016, 0.026]
