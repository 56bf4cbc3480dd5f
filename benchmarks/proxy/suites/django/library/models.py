"""Authors, their books, and loans of those books."""

import uuid
from datetime import date, timedelta

from django.db import models
from django.utils import timezone


def in_three_weeks() -> date:
    return timezone.localdate() + timedelta(weeks=3)


class Author(models.Model):
    name = models.CharField(max_length=100, unique=True)
    born = models.DateField(null=True)


class Book(models.Model):
    author = models.ForeignKey(Author, models.CASCADE, related_name="books")
    title = models.CharField(max_length=200)
    price = models.DecimalField(max_digits=6, decimal_places=2)
    created = models.DateTimeField(auto_now_add=True)
    updated = models.DateTimeField(auto_now=True)


class Loan(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    book = models.ForeignKey(Book, models.CASCADE)
    member = models.ForeignKey("auth.User", models.CASCADE, editable=False)
    created = models.DateTimeField(auto_now_add=True)
    due = models.DateField(default=in_three_weeks)
    returned = models.DateTimeField(null=True)
