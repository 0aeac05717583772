"""Long tables, which have a row for each sample and feature, as tidy exports and reports do."""
