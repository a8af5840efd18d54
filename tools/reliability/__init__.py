"""Harnesses that try to make a store lose or misread data. They need Linux."""
