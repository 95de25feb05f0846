"""CLIP embeddings of an art folder, and the nearest neighbours of each image."""
