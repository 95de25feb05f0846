"""The table of models, and the one loader that assembles a model, a detector and OCR."""
