"""The commands that take Hydra overrides: `index`, `generate`, `train` and `bench`."""
