"""From groups to tables, one module for each analysis."""
