"""Trying several methods, and recommending one."""
