"""Filters, sorting, facets and collapsing."""
