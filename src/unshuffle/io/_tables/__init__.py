"""Plain tables: how they are laid out, and a reader for each thing that they can hold."""
