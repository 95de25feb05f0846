train: images/train
val: images/val
names:
  0: frame
  1: face
komawari:
  rtl:
  - images/train/00000002.jpg
