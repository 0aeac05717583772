"""The data as a workflow takes them: values, ids and annotations."""
