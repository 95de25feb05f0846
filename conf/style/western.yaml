# Colour comics with ink borders: the defaults.
western:
  weight: 1.7
