# Colour comics with ink borders: the defaults.
western:
  weight: 2.2
