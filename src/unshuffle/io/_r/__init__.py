"""R's .rds and .RData files: bytes → values → the tables among them → a Dataset."""
