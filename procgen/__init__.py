"""Plans comic pages as plain data, then renders them with their labels."""
