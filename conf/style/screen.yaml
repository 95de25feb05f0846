# Wide or square pages made for a screen, with a few large frames.
screen:
  weight: 0.45
  width: [800, 1200]
  aspect: [0.55, 1.1]
  rows: [3, 4, 3]
  columns: [5, 4, 1.5]
  full_bleed: 0.35
  splash: 0.15
  inkless: 0.15
  stick_figures: 0.08
  paper: {white: 6, cream: 0.5, grey: 0.3, black: 2, colour: 0.7}
  inset: 0.3
  look: {colour: 3, inked: 3, flat: 1, tint: 1, grey: 1, line: 1, tone: 0.5, stark: 2}
  text_size: [0.016, 0.028]
