# What generated pages are made of. `generate` and `train` both take these options.
defaults:
  - style: [manga, western, cinematic, painted, scan, strip, webcomic, columns, spread, webtoon, screen]
  - _self_

art: null         # a folder of scenes; without it the code draws them
index: null       # the output of `komawari index`, to fill each page with scenes that are alike
real: null        # a labelled set of real pages, whose frames become art
reprints: 0.25    # the share of the pages that are those of `real`, whole, and varied in crop, size, colour and wear
panels: null      # a folder of frames cut from real comics, without their borders
people: null      # a COCO file of the faces, bodies and text in `art` and `panels`
characters: null  # a folder of cut-outs with a faces.json
split: all        # or train, test, or test's halves test-1 and test-2: the works of art to use
fonts: null       # a font, or a folder of them
text: null        # a UTF-8 file with one line of dialogue a line
quality: 88       # of the JPEG files
