"""A small lending library on Django REST framework."""
