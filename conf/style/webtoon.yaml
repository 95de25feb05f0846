# A long scroll, or a slice of one, with frames far apart.
webtoon:
  weight: 0.45
  sheet: webtoon
  width: [600, 800]
  aspect: [1.2, 4.5]
  slanted: 0.35
  diagonal: 0.16
  shared_borders: 0
  inkless: 0.45
  full_bleed: 0
  giant: 0
  scanned: 0
  soft: 0.03
  bars: 0
  black_gutters: 0
  bleed: 0
  overhang: 0.3
  close_up: 0.4
  look: {colour: 7, inked: 2, flat: 0.5, tint: 1, grey: 0.3, line: 0.2, stark: 0}
  text_size: [0.025, 0.04]
