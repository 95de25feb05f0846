# Colour comics with ink borders: nearly the defaults.
western:
  weight: 1.7
  look: {flat: 2}
