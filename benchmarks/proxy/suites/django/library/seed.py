"""The rows that every run starts from."""

from django.contrib.auth.models import User

from .models import Author

BOOKS = {
    ("Jane Austen", "1775-12-16"): ["Emma", "Persuasion", "Mansfield Park", "Northanger Abbey"],
    ("Jules Verne", "1828-02-08"): ["The Mysterious Island", "Five Weeks in a Balloon", "The Green Ray"],
    ("Mary Shelley", "1797-08-30"): ["Frankenstein", "The Last Man", "Mathilda", "Valperga"],
}


def seed() -> None:
    User.objects.create_user("librarian", "librarian@example.com", "quiet-please")
    for (name, born), titles in BOOKS.items():
        author = Author.objects.create(name=name, born=born)
        for title in titles:
            author.books.create(title=title, price=f"{len(title)}.95")
